#pragma once

#include "base/net/download.hpp"
#include "packages/image_name.hpp"

namespace cudaci {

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
