#pragma once

#include "verify/binaries/checks.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

struct VerifyRequest {
  SuiteContext tests;
  BinaryScope binaries;
  /// The build system's own kind of tests.
  std::string default_suite;
  /// The folder with the bin and lib of a tool such as "cuobjdump". It may install it, or throw.
  std::function<fs::path(const std::string&)> tool_root;
};

/// The verify stage. It adds to `verification` as it goes, so that an error loses no result.
void verify_build(VerifyRequest request, const GpuProbe& gpus, Verification& verification);

/// The check that says why this runner has no GPU to use; nothing if it has one.
std::optional<Check> missing_gpu(const GpuProbe& gpus);

}  // namespace cudaci
