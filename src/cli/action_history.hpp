#pragma once

#include "app/plan.hpp"

namespace cudaci {

// How the action keeps the kernels of the default branch in GitHub's cache.

/// It has no folder where that cache is not to be used.
KernelHistory kernel_history(const Settings& settings, const Environment& environment);

/// Empties the folder, and gives the outputs with which it is restored and saved. `identity` stands
/// for the toolchain and the inputs.
Variables prepare_history(const Plan& plan, const Strings& identity);

}  // namespace cudaci
