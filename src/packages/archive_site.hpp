#pragma once

#include <mutex>

#include "base/net/http.hpp"
#include "model/package.hpp"

namespace cudaci {

/// The archives of one manifest for one platform and CUDA major, by the manifest's keys.
using ArchiveManifest = std::map<std::string, Package>;

ArchiveManifest parse_archive_manifest(std::string_view text, const std::string& product,
                                       const Platform& platform, std::uint64_t cuda_major);

/// NVIDIA's redistributable archives, or a mirror: PRODUCT/redist/redistrib_X.Y.Z.json.
class ArchiveSite {
 public:
  ArchiveSite(const HttpClient& http, Url url) : m_http(http), m_url(std::move(url)) {}

  const Url& url() const { return m_url; }
  /// A product's releases, newest first; empty where the site lists no folders.
  std::vector<Version> releases(const std::string& product);
  /// A release's manifest; empty if the site has none.
  const std::string& manifest(const std::string& product, const Version& release);

 private:
  const std::string& fetch(const std::string& path);

  const HttpClient& m_http;
  Url m_url;
  std::mutex m_mutex;
  std::map<std::string, std::string> m_fetched;
};

/// True for a relative path that cannot leave the folder it is appended to.
bool is_plain_relative_path(std::string_view path);

}  // namespace cudaci
