#pragma once

#include "build/build_output.hpp"
#include "build/build_runner.hpp"
namespace cudaci {

/// Builds the project's wheel, and installs it.
void build_with_pip(const BuildRunner& runner, BuildOutput& output);
/// Installs wheels into the chosen Python, in place of any that it has of the same projects.
void install_wheels(const BuildRunner& runner, const Paths& wheels);

}  // namespace cudaci
