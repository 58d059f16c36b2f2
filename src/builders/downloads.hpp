#pragma once

#include "builders/build_ledger.hpp"
#include "builders/build_runner.hpp"

namespace cudaci {

/// What earlier builds fetched from the network, as far as none of the project's files went into
/// it. Even a clean build keeps those.
class Downloads {
 public:
  Downloads(const BuildLedger& ledger, const BuildRequest& request);

  bool include(const fs::path& path) const;

 private:
  void add_cmake_download(const fs::path& description, const BuildRequest& request);

  std::set<fs::path> m_folders;
};

}  // namespace cudaci
