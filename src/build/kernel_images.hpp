#pragma once

#include "build/build_output.hpp"
#include "build/build_runner.hpp"
namespace cudaci {

/// In the code of a template's instance, the variable whose value names that instance.
inline constexpr const char* k_instance_variable = "cuda_ci_kernel";

/// Compiles each item of `verify.kernels` to a file that the driver can load.
void build_kernel_images(const BuildRunner& runner, BuildOutput& output);

}  // namespace cudaci
