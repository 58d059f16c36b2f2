#pragma once

#include "environment/setup.hpp"

namespace cudaci {

/// Puts the launcher in the way of the compilers that a job's later steps may start. Sets
/// `setup.launcher`, and returns the exports for a build.
Exports export_compiler_shims(const EnvironmentRequest& request, const Store& store, Setup& setup);

}  // namespace cudaci
