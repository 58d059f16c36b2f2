#pragma once

#include "config/settings.hpp"
#include "verify/baseline.hpp"
#include "verify/check.hpp"
#include "verify/device_code.hpp"
namespace cudaci {

/// A line of the table of kernels.
struct KernelRow : KernelResources {
  std::string name;
  /// The difference from the baseline, for the figures that differ.
  std::map<std::string, std::int64_t> change;

  /// The figures in the table's order, as "32 (+4)"; "?" for one that was not counted.
  Strings cells() const;
};

/// Each kernel once for each target, with the most registers first.
std::vector<KernelRow> tabulate_kernels(const std::vector<DeviceCode>& built, Baseline& baseline);
Check check_budgets(const std::vector<KernelRow>& rows, const std::vector<ResourceBudget>& budgets);

}  // namespace cudaci
