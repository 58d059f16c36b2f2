#pragma once

#include "base/net/download.hpp"
#include "packages/lock_file.hpp"

namespace cudaci {

/// A container image's name: [REGISTRY/]REPOSITORY[:TAG][@sha256:DIGEST]
struct ImageName {
  /// As written, without tag and digest.
  std::string name;
  std::string tag;
  /// With its "sha256:"; empty if it is not pinned.
  std::string digest;

  /// `setting` is for the message of the usage error.
  static ImageName parse(const std::string& setting, std::string_view text);
  std::string text() const;
  /// The registry's host and port. Docker Hub is "docker.io".
  std::string registry() const;
  std::string repository() const;
};

/// The image with its digest, from its name or else from the lock. Refuses one that has neither.
ImageName pinned_image(const std::string& setting, const std::string& text, const LockFile& lock);
bool is_digest(std::string_view text);

struct ImageContents {
  /// From the lowest layer up. They need their ImageRegistry.
  std::vector<DownloadRequest> layers;
  Variables environment;
};

/// One image in a registry that speaks the OCI distribution API.
class ImageRegistry {
 public:
  /// Credentials come from the `auths` of Docker's config.json.
  ImageRegistry(const HttpClient& http, ImageName image, const Environment& environment);

  const ImageName& image() const { return m_image; }
  const HttpClient& http() const { return m_http; }
  /// The digest that the tag has now: that of the index, if it has several platforms.
  std::string current_digest();
  ImageContents contents(const Platform& platform);

 private:
  /// Fetches "manifests/…" or "blobs/…", and checks it if that ends in a digest.
  std::string fetch(const std::string& kind, const std::string& reference);
  std::string answer_to(const std::string& challenge) const;
  /// A token lasts 300 s, and a download may take longer.
  Authorizer authorizer();

  const HttpClient& m_http;
  ImageName m_image;
  Url m_base;
  std::string m_login;
  std::mutex m_renewing;
  std::string m_authorization;
};

}  // namespace cudaci
