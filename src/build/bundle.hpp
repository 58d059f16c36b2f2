#pragma once

#include "build/build_output.hpp"
#include "build/build_runner.hpp"
#include "util/byte_source.hpp"
namespace cudaci {

/// A build that was made on another machine, unpacked and checked.
struct Bundle {
  BuildOutput output;
  std::string cuda_version;
  Architectures architectures;
  /// What it was built with; no packages if that was an adopted toolkit.
  Resolution resolution;
  /// The components whose libraries it loads.
  Wanted run_time_components;
  /// Its cuda-ci.yml; empty if it has none.
  fs::path config;

  /// Unpacks a bundle into an empty folder, and checks every file. Throws DamagedData.
  static Bundle unpack(ByteSource& source, const fs::path& folder, std::uint64_t size_limit);
};

/// Writes the project's files, the build's products and a manifest to `build.bundle`.
void write_bundle(const BuildRunner& runner, const BuildOutput& output);

}  // namespace cudaci
