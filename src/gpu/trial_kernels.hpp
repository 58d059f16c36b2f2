#pragma once

#include "base/formats/json.hpp"
#include "base/os/environment.hpp"
#include "model/gpu.hpp"

namespace cudaci {

/// The PTX of "cuda_ci_preflight", and of one faulty kernel for each sanitizer tool.
std::string_view trial_kernels_ptx();

/// Launches "preflight" and checks its result, or launches the fault that the sanitizer tool of
/// that name must catch. Only for a helper process.
void launch_trial_kernel(const std::string& name);

}  // namespace cudaci
