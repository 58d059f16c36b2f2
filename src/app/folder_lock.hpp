#pragma once

#include "base/os/environment.hpp"
#include "store/store.hpp"

namespace cudaci {

/// Keeps other runs out of a build folder. It waits for one that is in there.
class BuildFolderLock {
 public:
  /// A shard leaves no file in the project, so it excludes only runs with the same store.
  enum class Place : std::uint8_t { store, store_and_folder };

  BuildFolderLock(const fs::path& folder, const Store& store, const Environment& environment,
                  Place place);

 private:
  std::vector<FileLock> m_locks;
};

}  // namespace cudaci
