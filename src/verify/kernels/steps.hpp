#pragma once

#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

// The steps of a kernel check, in their order, each in a file of its own.

/// Whether any of the changed files can alter a check's result. In doubt it can.
/// All paths in `changed` and `dependencies` are relative to `project`.
bool change_reaches(const KernelSpec& spec, const Paths& dependencies, const Paths& changed,
                    const fs::path& project);

/// The symbol of the kernel that an entry names in its image. Refuses the entry if there is no
/// such kernel, or if its arguments are not the kernel's parameters in number, size and type.
std::string resolve_kernel(const KernelSpec& spec, const fs::path& image,
                           const Cuobjdump& cuobjdump);

struct PreparedCase {
  const KernelCase* launch = nullptr;
  CaseFolder folder;
};

/// Puts what the entry's reference expects of each launch into that launch's folder.
void run_reference(const KernelSpec& spec, const std::vector<PreparedCase>& cases,
                   const SuiteContext& context);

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

/// What is wrong with a launch's outputs, compared with the reference's; empty if nothing is.
Strings compare_with_reference(const KernelSpec& spec, const KernelCase& launch,
                               const CaseFolder& folder);

/// Why the reference of a launch could not tell a right kernel from one that writes zeros.
Strings weak_references(const KernelSpec& spec, const KernelCase& launch, const CaseFolder& folder);

struct Timing {
  double microseconds = 0;
  /// The interquartile range, as a percentage of the median.
  double noise = 0;
  double gigabytes_a_second = 0;

  static Timing of(std::vector<double> milliseconds, const KernelCase& launch);
  std::string describe() const;
};

}  // namespace cudaci
