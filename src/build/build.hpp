#pragma once

#include "build/build_output.hpp"
#include "build/diagnostics.hpp"
#include "toolchain/setup.hpp"
namespace cudaci {

/// `build.dir`, else the preset's, else build/cuda-ci.
fs::path build_folder(const Plan& plan);

/// The build stage. Compilers' messages are added to `annotations`, also when it throws.
BuildOutput build_project(const Plan& plan, const Setup& setup, Annotations& annotations);
/// Makes a build from elsewhere ready to be verified, by installing its wheels.
void take_prebuilt(const Plan& plan, const Setup& setup, const BuildOutput& output);
/// For verifying alone: what an earlier build left, whether cuda-ci or the user ran it.
BuildOutput find_earlier_build(const Plan& plan, const Toolchain& toolchain);

}  // namespace cudaci
