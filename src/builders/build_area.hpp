#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

/// The files, links and folders that git does not track in the places where a build of this kind
/// writes. Unlike project_files, it looks into hidden folders and the build tools' own.
Paths paths_in_build_area(const BuildRequest& request, BuildSystem::Output kind);

/// The files that git does not track among the project_files of the project and its build folder.
Paths untracked_files(const BuildRequest& request);

/// An object, a library, a program or a file of device code.
bool is_compiled(const fs::path& path);

/// Whether a file's contents are from that moment or later.
bool is_written_since(const fs::path& path, fs::file_time_type moment);

}  // namespace cudaci
