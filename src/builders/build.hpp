#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

/// The build stage. Compilers' messages are added to `annotations`, also when it throws.
Products build_project(const BuildSystem& system, const BuildRequest& request, const Setup& setup,
                       Annotations& annotations);

/// For verifying alone: what an earlier build left, whether cuda-ci or the user ran it.
Products find_earlier_build(const BuildSystem& system, const BuildRequest& request,
                            const Setup& setup);

}  // namespace cudaci
