#pragma once

#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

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
