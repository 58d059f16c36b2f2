#include "app/folder_lock.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/log.hpp"
#include "model/products.hpp"

namespace cudaci {

BuildFolderLock::BuildFolderLock(const fs::path& folder, const Store& store,
                                 const Environment& environment, Place place) {
  // A run that a build or a test starts would wait for its own parent.
  if (environment.get(k_build_folder_variable) == folder.native()) {
    return;
  }
  // One outlasts a build that removes its folder, and one holds between runs with different stores.
  Paths files;
  if (is_writable(store.memos())) {
    files.push_back(store.memos() / "builds" / short_fingerprint({folder}));
  }
  if (place == Place::store_and_folder) {
    files.push_back(BuildLayout{folder}.lock());
  }
  for (const auto& file : files) {
    auto lock = FileLock::try_acquire(file);
    if (!lock) {
      log::info("Waiting for another cuda-ci, which is using {}", folder.string());
    }
    m_locks.push_back(lock ? std::move(*lock) : FileLock::acquire(file));
  }
}

}  // namespace cudaci
