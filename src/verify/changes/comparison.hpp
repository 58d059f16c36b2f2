#pragma once

#include "base/os/environment.hpp"
#include "verify/changes/kernel_snapshot.hpp"

namespace cudaci {

/// Only the architectures that both sides have are compared.
KernelChanges compare_kernels(const KernelSnapshot& before, const KernelSnapshot& after);

/// Adds a diff to the worst changes, where both sides have their code. `nvdisasm` may throw.
void add_instruction_diffs(KernelChanges& changes, const KernelSnapshot& before,
                           const KernelSnapshot& after, const std::function<fs::path()>& nvdisasm,
                           const Environment& environment);

}  // namespace cudaci
