#pragma once

#include "base/text/secrets.hpp"
#include "model/products.hpp"
#include "toolchain/resolver.hpp"

namespace cudaci {

struct BundleRequest {
  fs::path file;
  fs::path source_root;
  fs::path store;
  /// Both go into it, if there are such files.
  fs::path config;
  fs::path baseline;
  Strings ctest_arguments;
  /// Kernels are compiled at run time, which may take any component.
  bool jit = false;
  Environment environment;
  const Secrets& secrets;
};

/// Writes the project's files, the build's products and a manifest.
void write_bundle(const BundleRequest& request, const Toolchain& toolchain, const Products& output);

}  // namespace cudaci
