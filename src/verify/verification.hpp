#pragma once

#include "gpu/devices.hpp"
#include "verify/launch_evidence.hpp"
#include "verify/resource_check.hpp"
namespace cudaci {

/// What the verify stage found.
struct Verification {
  Checks checks;
  /// Empty where GPUs were not looked for.
  GpuSurvey gpus;
  std::vector<KernelRow> kernels;
  KernelCoverage coverage;
  /// How many tests did not run for want of a GPU; nothing where they cannot be listed without one.
  std::optional<std::size_t> tests_not_run = 0;
};

}  // namespace cudaci
