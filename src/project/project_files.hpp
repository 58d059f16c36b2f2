#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

/// The files and links under a folder, less hidden folders, Python environments, the build
/// tools' own folders, and `left_out`.
Paths project_files(const fs::path& folder, const Paths& left_out = {});

/// Whether a folder holds a Python environment, a store or another tool's packages.
bool is_installation(const fs::path& folder);

/// The first .cu file among `files` that defines a kernel; empty if none does.
fs::path first_kernel_source(const Paths& files);

/// A program, shared or static library, or a file of device code.
bool is_binary(const fs::path& path);
bool is_object(const fs::path& path);
bool is_static_library(const fs::path& path);
bool may_hold_device_code(const fs::path& path);
/// A link-only stub, or a copy of the driver's, even after auditwheel has renamed it.
bool is_stub_library(const fs::path& path);
/// The binaries among `files`, each once. An object file counts if it has device code that went
/// into none of the others.
Paths binaries_among(const Paths& files);

/// The file under `root` that a path means which may be relative to any of `folders`, or be
/// another checkout's. Empty if there is none.
fs::path find_source(const fs::path& written, const Paths& folders, const fs::path& root);

/// The binaries in wheels, which are unpacked under `scratch` for that.
Paths binaries_in_wheels(const Paths& wheels, const fs::path& scratch);

}  // namespace cudaci
