#pragma once

#include "gpu/devices.hpp"
#include "machine/host_compilers.hpp"
#include "toolchain/host_tools.hpp"
#include "toolchain/sources/source.hpp"

namespace cudaci {

/// If it is only `later`, a missing compiler or build tool is a warning.
enum class Compiling : std::uint8_t { now, later, never };

/// Checks a toolkit against the machine and the request, chooses the host compiler and the
/// architectures, and has `tools` supply what the machine lacks.
Toolchain complete_toolchain(const Toolkit& toolkit, const ToolchainRequest& request,
                             const HostCompilers& compilers, HostTools& tools, const GpuProbe& gpus,
                             const Store& store, Compiling compiling);

Objection objection_to(const Version& release, const HostCompilers& compilers,
                       const GpuProbe& gpus);

}  // namespace cudaci
