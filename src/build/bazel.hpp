#pragma once

#include "build/build_output.hpp"
#include "build/build_runner.hpp"
namespace cudaci {

/// `bazel VERB` with the flags for the toolchain and the remote services. The build and the tests
/// must get the same ones, or Bazel would build again.
Strings bazel_command(const std::string& verb, const Plan& plan, const Toolchain& toolchain,
                      const Environment& environment);

void build_with_bazel(const BuildRunner& runner, BuildOutput& output);

/// The events of a file that --build_event_json_file wrote.
std::vector<Json> read_build_events(const fs::path& file);

}  // namespace cudaci
