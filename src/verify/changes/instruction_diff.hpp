#pragma once

#include "base/os/environment.hpp"
#include "verify/changes/kernel_snapshot.hpp"

namespace cudaci {

/// Adds a diff to the worst changes, where both sides have their code. `nvdisasm` may throw.
void add_instruction_diffs(KernelChanges& changes, const KernelSnapshot& before,
                           const KernelSnapshot& after, const std::function<fs::path()>& nvdisasm,
                           const Environment& environment);

}  // namespace cudaci
