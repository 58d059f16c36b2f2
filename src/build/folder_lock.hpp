#pragma once

#include <vector>

#include "store/store.hpp"
#include "util/environment.hpp"
#include "util/file_lock.hpp"

namespace cudaci {

/// Keeps other runs out of a build folder, which it makes. It waits for one that is in there.
class BuildFolderLock {
 public:
  BuildFolderLock(const fs::path& folder, const Store& store, const Environment& environment);

 private:
  std::vector<FileLock> m_locks;
};

/// Tells the build and the tests which folder is in use.
inline constexpr const char* k_build_folder_variable = "CUDA_CI_BUILD_FOLDER";

}  // namespace cudaci
