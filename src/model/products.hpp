#pragma once

#include "model/provenance.hpp"

namespace cudaci {

struct CacheStatistics {
  unsigned hits = 0;
  unsigned misses = 0;
  unsigned uncacheable = 0;
  unsigned nvcc_compiles = 0;
  double seconds_saved = 0;
  /// How many calls ran uncached for each reason.
  std::map<std::string, unsigned> reasons;
  /// Why there were mostly misses; empty if there were not.
  std::string cold_because;

  /// "12 hits, 1 miss, 0 uncacheable; saved 41 s"
  std::string describe() const;
};

/// The code of one item of `verify.kernels`.
struct BuiltKernel {
  fs::path image;
  /// Every file that went into it.
  Paths dependencies;
};

/// What a build made, and all that the verify stage needs to know about it.
struct Products {
  std::string system;
  /// Where tests run. In a bundle, that is its own copy.
  fs::path project;
  fs::path folder;
  /// Programs, libraries and files of device code, apart from those in wheels.
  Paths binaries;
  Paths wheels;
  /// By the check's name.
  std::map<std::string, BuiltKernel> kernels;
  std::string commit;
  /// The toolkit's identity.
  std::string toolchain;
  /// Nothing where cuda-ci did not see the compiles: for Bazel, your own build, or wheels.
  std::optional<Provenance> provenance;
  /// Only a bundle has this, since it may be verified where there is no CMake.
  Json ctest_listing;
  /// It comes from `build.prebuilt`: from a bundle, or else as wheels.
  bool is_prebuilt = false;
  bool from_bundle = false;
  CacheStatistics cache;

  /// `rename` says how each path is to be written, or what a written path means.
  Json to_json(const std::function<std::string(const fs::path&)>& rename) const;
  static Products from_json(const Json& json,
                            const std::function<fs::path(const std::string&)>& rename);
};

/// Tells the build and the tests which folder is in use.
inline constexpr const char* k_build_folder_variable = "CUDA_CI_BUILD_FOLDER";

}  // namespace cudaci
