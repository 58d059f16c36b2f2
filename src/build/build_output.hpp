#pragma once

#include "build/provenance.hpp"
#include "cache/statistics.hpp"
#include "util/json.hpp"
namespace cudaci {

/// The code of one item of `verify.kernels`.
struct BuiltKernel {
  fs::path image;
  /// Every file that went into it.
  Paths dependencies;
};

/// What a build made, and all that the verify stage needs to know about it.
struct BuildOutput {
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
  bool from_bundle = false;
  CacheStatistics cache;

  /// `rename` says how each path is to be written, or what a written path means.
  Json to_json(const std::function<std::string(const fs::path&)>& rename) const;
  static BuildOutput from_json(const Json& json,
                               const std::function<fs::path(const std::string&)>& rename);
};

/// Leaves word in the build folder that a build is under way, or that it has ended well.
void record_build_start(const fs::path& folder);
void record_build(const BuildOutput& output);
/// The last build in a folder; nothing if cuda-ci made none. Refuses one that did not succeed,
/// since its binaries are older than the sources.
std::optional<BuildOutput> read_build_record(const fs::path& folder);

}  // namespace cudaci
