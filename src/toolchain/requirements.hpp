#pragma once

#include "gpu/devices.hpp"
#include "machine/host_compilers.hpp"
#include "toolchain/sources/source.hpp"

namespace cudaci {

/// Checks a toolkit against the machine and the request, and chooses the host compiler and the
/// architectures. What only a compile needs is a warning unless `will_compile`.
Toolchain complete_toolchain(const Toolkit& toolkit, const ToolchainRequest& request,
                             const HostCompilers& compilers, const GpuProbe& gpus,
                             const Store& store, bool will_compile);

/// Why this machine cannot use a CUDA release; empty if it can.
std::string objection_to(const Version& release, const HostCompilers& compilers,
                         const GpuProbe& gpus);

}  // namespace cudaci
