#pragma once

#include "util/files.hpp"
namespace cudaci {

/// The files and links under a folder, less hidden folders, Python environments, the build
/// tools' own folders, and `left_out`.
Paths project_files(const fs::path& folder, const Paths& left_out = {});

/// A program, shared or static library, or a file of device code.
bool is_binary(const fs::path& path);
/// A cubin, fatbin or PTX file.
bool is_device_code_file(const fs::path& path);
bool may_hold_device_code(const fs::path& path);
/// The binaries among `files`, each once. Object files count only if nothing else has device code.
Paths binaries_among(const Paths& files);

}  // namespace cudaci
