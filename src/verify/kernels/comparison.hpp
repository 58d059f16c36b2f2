#pragma once

#include "base/formats/element_type.hpp"
#include "base/text/paths.hpp"

namespace cudaci {

/// An element passes if |got - want| <= atol + rtol * |want|.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  /// Whether a NaN passes where the reference has one too.
  bool allow_nan = false;

  static Tolerance default_for(const ElementType& type);
};

struct Mismatch {
  std::uint64_t index = 0;
  long double got = 0;
  long double want = 0;
  /// How many times the tolerance it is off; infinite for a NaN.
  double excess = 0;
};

struct Comparison {
  std::uint64_t wrong = 0;
  std::uint64_t not_a_number = 0;
  /// The worst few, worst first.
  std::vector<Mismatch> worst;
  /// An output of all zeros would pass too.
  bool zeros_would_pass = true;
};

/// Compares two .npy files of as many elements, on all cores and in a few megabytes.
Comparison compare_arrays(const fs::path& got, const fs::path& want, const Tolerance& tolerance);

}  // namespace cudaci
