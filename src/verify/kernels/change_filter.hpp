#pragma once

#include "build/build_output.hpp"
#include "config/kernel_spec.hpp"
namespace cudaci {

/// Whether any of the changed files can alter a check's result. In doubt it can.
/// All paths in `changed` and `dependencies` are relative to the project.
bool change_reaches(const KernelSpec& spec, const Paths& dependencies, const Paths& changed);

}  // namespace cudaci
