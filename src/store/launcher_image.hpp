#pragma once

#include "base/archive/tree_writer.hpp"
#include "base/os/file_lock.hpp"

namespace cudaci {

/// Changes with the launcher, so that store entries made by another cuda-ci are not reused.
const std::string& launcher_id();

/// Writes the launcher as the program `folder / name`, and describes that file.
TreeEntry write_launcher(const fs::path& folder, const std::string& name);

}  // namespace cudaci
