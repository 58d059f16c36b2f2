#pragma once

#include "plan/plan.hpp"
#include "store/store.hpp"
#include "toolchain/toolchain.hpp"
namespace cudaci {

/// Checks a toolkit against the machine and the settings, and chooses the host compiler and the
/// architectures. What only a compile needs is a warning unless `strict`.
Toolchain complete_toolchain(const Plan& plan, const Store& store, const Toolkit& toolkit,
                             bool strict);

/// Turns keywords into architectures, and refuses those that nvcc lacks.
Architectures expand_architectures(const Strings& spellings, const std::vector<unsigned>& supported,
                                   const std::string& cuda_version, const Machine& machine);

}  // namespace cudaci
