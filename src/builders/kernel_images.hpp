#pragma once

#include "builders/build_runner.hpp"

namespace cudaci {

/// Compiles each item of `verify.kernels` to a file that the driver can load.
void build_kernel_images(const BuildRunner& runner, Products& output);

}  // namespace cudaci
