#pragma once

#include "packages/image_name.hpp"
#include "packages/platform.hpp"
#include "util/download.hpp"
#include "util/json.hpp"
namespace cudaci {

struct ImageContents {
  /// From the lowest layer up.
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
  void authenticate(const std::string& challenge);

  const HttpClient& m_http;
  ImageName m_image;
  Url m_base;
  std::string m_login;
  Strings m_authorization;
};

}  // namespace cudaci
