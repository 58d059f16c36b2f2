#pragma once

#include "base/os/environment.hpp"
#include "verify/changes/kernel_snapshot.hpp"

namespace cudaci {

/// Only the architectures that both sides have are compared.
KernelChanges compare_kernels(const KernelSnapshot& before, const KernelSnapshot& after);

}  // namespace cudaci
