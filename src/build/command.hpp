#pragma once

#include "build/build_output.hpp"
#include "build/build_runner.hpp"
namespace cudaci {

/// Runs `build.command`, else Meson or make.
void build_with_command(const BuildRunner& runner, BuildOutput& output);

/// The binaries in the project and its build folder that git does not track.
Paths binaries_in_project(const Plan& plan, const fs::path& folder);

}  // namespace cudaci
