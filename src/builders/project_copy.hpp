#pragma once

#include "base/os/guardian.hpp"
#include "builders/build_runner.hpp"
#include "launcher/protocol/deferral.hpp"

/// A shard runs the build in a copy of the project, which it throws away.
namespace cudaci {

/// Makes the copy anew, without what earlier builds left. Returns the request for a build in it.
BuildRequest copy_project(const BuildRequest& request, const Deferrals& deferrals);

/// An object may hold the paths that it was compiled with, so a shard compiles at the real ones.
/// Where there is no build folder yet, this makes it for that time, with the folders and the
/// generated text of the copy's.
class BorrowedBuildFolder {
 public:
  BorrowedBuildFolder(const fs::path& real, const fs::path& copy, const Deferrals& deferrals);
  BorrowedBuildFolder(const BorrowedBuildFolder&) = delete;
  BorrowedBuildFolder& operator=(const BorrowedBuildFolder&) = delete;
  ~BorrowedBuildFolder();

 private:
  Cleanup m_made;
  std::optional<PendingCleanup> m_cleanup;
};

}  // namespace cudaci
