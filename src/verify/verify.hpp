#pragma once

#include "verify/binaries/binary_request.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

/// The folder with the bin and lib of a tool such as "cuobjdump". It may install it, or throw.
using ToolFinder = std::function<fs::path(const std::string&)>;

struct VerifyRequest {
  SuiteContext tests;
  BinaryScope binaries;
  /// The build system's own kind of tests.
  std::string default_suite;
  ToolFinder tool_root;
  /// Where the tests' Python, if they use one, finds its packages.
  std::function<Paths()> package_folders;
};

/// The verify stage. It adds to `verification` as it goes, so that an error loses no result.
void verify_build(VerifyRequest request, const GpuProbe& gpus, Verification& verification);

/// The check that says why this runner has no GPU to use; nothing if it has one.
std::optional<Check> missing_gpu(const GpuProbe& gpus);

}  // namespace cudaci
