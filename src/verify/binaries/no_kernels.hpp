#pragma once

#include "gpu/devices.hpp"
#include "machine/python_environment.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/binaries/baseline.hpp"
#include "verify/binaries/code_pieces.hpp"

namespace cudaci {

/// What can be told of a build in which no binary holds a kernel.
struct KernellessBuild {
  std::size_t binaries = 0;
  /// The CUDA libraries that its binaries call.
  Strings libraries;
  /// A .cu file of the project that defines a kernel, from the project's folder; empty if none
  /// does.
  fs::path kernel_source;

  static KernellessBuild examine(const Paths& binaries, const fs::path& project);

  struct Expectation {
    /// The user chose what to build or check.
    bool is_narrowed = false;
    bool asks_for_architectures = false;
  };

  /// It passes if it calls CUDA, and was not meant to hold kernels.
  Check judge(const Expectation& expectation) const;
};

}  // namespace cudaci
