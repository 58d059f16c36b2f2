#pragma once

#include "verify/check.hpp"

namespace cudaci {

/// What can be told of a build in which no binary holds a kernel.
struct KernellessBuild {
  /// The CUDA libraries that its binaries call.
  Strings libraries;
  /// A .cu file of the project that defines a kernel, from the project's folder; empty if none
  /// does.
  fs::path kernel_source;

  static KernellessBuild examine(const Paths& binaries, const fs::path& project);

  /// It passes if it calls CUDA, and was not meant to hold kernels. `is_narrowed` says that the
  /// user chose what to build or check, and `is_fatal` that architectures were asked for.
  Check judge(bool is_narrowed, bool is_fatal) const;
};

}  // namespace cudaci
