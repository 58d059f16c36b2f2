#pragma once

#include "util/json.hpp"
#include "verify/kernels/arrays.hpp"
namespace cudaci {

/// Writes into a launch's folder what the helper process needs to know.
void write_launch_plan(const KernelSpec& spec, const KernelCase& launch, const fs::path& image,
                       const std::string& symbol, const CaseFolder& folder);

/// In the helper process: launches the kernel twice between guard zones, and writes its outputs
/// and what the guards saw. `bare` is one plain launch, since guards would blind a sanitizer.
void launch_planned_kernel(const CaseFolder& folder, bool bare);

/// What the helper saw.
struct LaunchReport {
  /// Faults that need no reference to be seen.
  Strings problems;
  /// The GPU's time for each timed launch, in milliseconds.
  std::vector<double> times;

  static LaunchReport read(const CaseFolder& folder);
};

}  // namespace cudaci
