#pragma once

#include <cstdint>

#include "util/environment.hpp"
#include "util/files.hpp"
#include "util/strings.hpp"

/// What cuda-ci and its compiler launcher agree on.
namespace cudaci::launcher {

inline constexpr const char* k_program_name = "cuda-ci-launcher";
/// A copy of the launcher named X stands in for the program X.real beside it.
inline constexpr const char* k_real_suffix = ".real";

// Without the first of these variables, the launcher runs every call as it is.
inline constexpr const char* k_ccache_variable = "CUDA_CI_LAUNCHER_CCACHE";
inline constexpr const char* k_cache_variable = "CUDA_CI_LAUNCHER_CACHE";
inline constexpr const char* k_cache_size_variable = "CUDA_CI_LAUNCHER_CACHE_SIZE";
/// Names a file that holds ccache's remote_storage setting, since that may hold a password.
inline constexpr const char* k_remote_file_variable = "CUDA_CI_LAUNCHER_REMOTE_FILE";
inline constexpr const char* k_project_variable = "CUDA_CI_LAUNCHER_PROJECT";
inline constexpr const char* k_toolkit_variable = "CUDA_CI_LAUNCHER_TOOLKIT";
inline constexpr const char* k_notes_variable = "CUDA_CI_LAUNCHER_NOTES";
/// Names a folder with the driver's stubs under their sonames. It is set only where there is no
/// driver.
inline constexpr const char* k_driver_stubs_variable = "CUDA_CI_DRIVER_STUBS";
inline constexpr const char* k_log_variable = "CUDA_CI_LAUNCHER_LOG";

/// The environment for a real compiler: a stand-in or a ccache that it starts just passes through.
Environment without_cache(Environment environment);

/// The environment in which the linker and the loader take the stubs for the missing driver.
Environment with_driver_stubs(Environment environment);

/// The program that a stand-in at `path` runs; `path` itself if it is none.
fs::path behind_stand_in(const fs::path& path);

}  // namespace cudaci::launcher
