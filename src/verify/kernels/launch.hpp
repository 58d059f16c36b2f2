#pragma once

#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

/// Writes into a launch's folder what the helper process needs to know.
void write_launch_plan(const KernelSpec& spec, const KernelCase& launch, const fs::path& image,
                       const std::string& symbol, const CaseFolder& folder);

enum class Guards : std::uint8_t { on, off };

/// In the helper process: launches the kernel twice between guard zones, and writes its outputs
/// and what the guards saw. Without guards it is one plain launch, since they would blind a
/// sanitizer.
void launch_planned_kernel(const CaseFolder& folder, Guards guards);

/// What the helper saw.
struct LaunchReport {
  /// Faults that need no reference to be seen.
  Strings problems;
  /// The GPU's time for each timed launch, in milliseconds.
  std::vector<double> times;

  static LaunchReport read(const CaseFolder& folder);
};

}  // namespace cudaci
