#pragma once

#include "util/fat_binary.hpp"
#include "util/files.hpp"
namespace cudaci {

/// The files and links under a folder, less hidden folders, Python environments, the build
/// tools' own folders, and `left_out`.
Paths project_files(const fs::path& folder, const Paths& left_out = {});

/// The first .cu file among `files` that defines a kernel; empty if none does.
fs::path first_kernel_source(const Paths& files);

/// A program, shared or static library, or a file of device code.
bool is_binary(const fs::path& path);
bool is_object(const fs::path& path);
bool may_hold_device_code(const fs::path& path);
/// The binaries among `files`, each once. An object file counts if it has device code that went
/// into none of the others.
Paths binaries_among(const Paths& files);

}  // namespace cudaci
