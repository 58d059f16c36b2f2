#pragma once

#include "gpu/devices.hpp"
#include "machine/python_environment.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/binaries/baseline.hpp"
#include "verify/binaries/code_pieces.hpp"

namespace cudaci {

/// Each kernel once for each target, with the most registers first.
std::vector<KernelRow> tabulate_kernels(const std::vector<DeviceCode>& built, Baseline& baseline);
Check check_budgets(const std::vector<KernelRow>& rows, const std::vector<ResourceBudget>& budgets);

}  // namespace cudaci
