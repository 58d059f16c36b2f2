#pragma once

#include <optional>

#include "toolchain/root_layout.hpp"
#include "util/environment.hpp"

namespace cudaci {

/// A toolkit that is installed on this machine, in any of the known layouts.
struct SystemToolkit {
  /// The folder that holds its bin/nvcc.
  fs::path home;
  /// True if `home` already is an ordinary toolkit root that has all that was asked for.
  bool usable_in_place = false;
  /// Otherwise, its files.
  RootLayout layout;
};

/// The folder of the toolkit that CUDA_HOME names, else CUDA_PATH, else the nvcc on PATH.
fs::path locate_system_toolkit(const Environment& environment);

/// Reads the toolkit at `home`, and finds the wanted libraries that are installed apart from it.
/// `system_root` is "/" except for the files of a container image.
SystemToolkit read_system_toolkit(const fs::path& home, const Wanted& wanted,
                                  const Environment& environment,
                                  const fs::path& system_root = "/");

/// Whether a file name in a shared folder such as /usr/include belongs to CUDA.
bool is_cuda_file_name(std::string_view name);

}  // namespace cudaci
