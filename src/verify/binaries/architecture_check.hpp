#pragma once

#include "gpu/devices.hpp"
#include "machine/python_environment.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/binaries/baseline.hpp"
#include "verify/binaries/code_pieces.hpp"

namespace cudaci {

/// Every binary with kernels must hold each architecture that was asked for. Loose cubins and
/// their like hold one each, so they count together. So must each of `units`, unless it is
/// meant for some architectures only.
Check check_architectures(const std::vector<DeviceCode>& built,
                          const std::vector<DeviceCode>& units, const Architectures& asked);

/// Whether the GPUs, which work, can run any of the built code, with this driver.
Check check_gpu_fit(const std::vector<DeviceCode>& built, const GpuSurvey& survey,
                    const Version& cuda_version);

}  // namespace cudaci
