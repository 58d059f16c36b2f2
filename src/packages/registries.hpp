#pragma once

#include "packages/archive_site.hpp"
#include "packages/index.hpp"

namespace cudaci {

/// Says why this machine cannot use a CUDA release; empty if it can.
using ReleaseObjection = std::function<std::string(const Version&)>;

/// Refuses, without the network, a request that no index could answer.
void check_request(const Request& request);

/// The index and the archive site, through which requests are resolved and packages located.
class Registries {
 public:
  Registries(const HttpClient& http, Url index, Url archives)
      : m_http(http), m_index(http, std::move(index)), m_archives(http, std::move(archives)) {}

  /// Pins the newest release that can meet the request. `objection` only narrows the choice
  /// when the request names no version.
  Resolution resolve(const Request& request, const Platform& platform,
                     const ReleaseObjection& objection = {});
  /// A tool for a toolkit of this major and minor that is installed already.
  std::optional<Package> find_tool(const std::string& component, const Version& line,
                                   const Platform& platform);

  /// What to try in place of a tool that does not work, nearest to the release `line` first.
  Packages replacements_for(const Package& tool, const Version& line, const Platform& platform);

  Url locate(const Package& package);
  bool is_local(const Package& package) const {
    return (package.is_wheel() ? m_index.url() : m_archives.url()).is_local();
  }

  const HttpClient& http() const { return m_http; }
  /// Tells apart the answers of different registries. It holds no credentials.
  std::string identity() const {
    return m_index.url().display() + " " + m_archives.url().display();
  }

 private:
  std::vector<Version> known_releases(const Request& request);
  std::vector<Version> fitting_releases(const Request& request, const ReleaseObjection& objection);
  Packages archived_nvprune(const Version& release, const Platform& platform);
  Resolution resolve_release(const Request& request, const Version& release,
                             const Platform& platform);

  const HttpClient& m_http;
  Index m_index;
  ArchiveSite m_archives;
};

}  // namespace cudaci
