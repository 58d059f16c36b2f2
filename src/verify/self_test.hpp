#pragma once

#include "verify/verify.hpp"

namespace cudaci {

/// Shows with kernels of our own that verification works on this runner.
Checks self_test_gpus(const GpuProbe& gpus, const VerifyOptions& options,
                      const ToolFinder& tool_root, const Environment& environment);

}  // namespace cudaci
