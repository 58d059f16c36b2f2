#pragma once

#include "gpu/devices.hpp"
#include "machine/python_environment.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/binaries/baseline.hpp"
#include "verify/binaries/code_pieces.hpp"

namespace cudaci {

struct BinaryScope {
  /// It may lie in the project, and is no part of it.
  fs::path store;
  /// Only some targets were built.
  bool is_narrowed = false;
  /// Kernels are compiled at run time.
  bool jit = false;
  /// The modules that must import.
  Strings imports;
};

/// What the checks of built files go by.
struct BinaryRequest {
  const VerifyOptions& options;
  const BinaryScope& scope;
  const Toolchain& toolchain;
  const Products& build;
  const Environment& environment;
  const PythonChoice& python;
};

}  // namespace cudaci
