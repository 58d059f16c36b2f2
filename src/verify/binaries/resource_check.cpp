#include "verify/binaries/resource_check.hpp"

#include "base/os/pattern.hpp"
#include "device_code/kernel_name.hpp"
#include "verify/binaries/binary_request.hpp"

namespace cudaci {

std::vector<KernelRow> tabulate_kernels(const std::vector<DeviceCode>& built, Baseline& baseline) {
  // Copies of a kernel in several binaries can differ, so the worst of each figure counts.
  std::map<std::pair<std::string, GpuTarget>, KernelResources> worst;
  for (const auto& code : built) {
    for (const auto& kernel : code.resources) {
      auto& kept = worst.try_emplace({kernel.symbol, kernel.target}, kernel).first->second.usage;
      for (const auto& [figure, value] : kernel.usage) {
        kept[figure] = std::max(kept[figure], value);
      }
    }
  }
  std::vector<KernelRow> rows;
  for (const auto& [key, kernel] : worst) {
    const KernelName name = KernelName::of(kernel.symbol);
    KernelRow& row = rows.emplace_back(KernelRow{kernel, name.name});
    const std::string signature = name.signature();
    for (const auto& [figure, value] : kernel.usage) {
      const auto earlier = baseline.earlier("sm_" + kernel.target.text(), signature, figure);
      const auto difference =
          static_cast<std::int64_t>(value) - static_cast<std::int64_t>(earlier.value_or(0));
      if (earlier && difference != 0) {
        row.change[figure] = difference;
      }
      baseline.record("sm_" + kernel.target.text(), signature, figure, value);
    }
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const KernelRow& row) {
    return std::pair(!row.change.empty(), row.usage.at("registers"));
  });
  return rows;
}

Check check_budgets(const std::vector<KernelRow>& rows,
                    const std::vector<ResourceBudget>& budgets) {
  Strings problems;
  for (const auto& budget : budgets) {
    bool applied = false;
    for (const auto& row : rows) {
      if (!matches_any({budget.kernel, budget.kernel + "<*", "*::" + budget.kernel,
                        "*::" + budget.kernel + "<*"},
                       row.name)) {
        continue;
      }
      applied = true;
      for (const auto& [figure, limit] : budget.limits) {
        const auto used = row.usage.find(figure);
        if (used != row.usage.end() && used->second > limit) {
          problems.push_back(fmt::format("{} on sm_{}: {} is {}, and the budget is {}", row.name,
                                         row.target.text(), figure, used->second, limit));
        }
      }
    }
    if (!applied) {
      problems.push_back(
          fmt::format("the budget for '{}' matches no kernel's machine code", budget.kernel));
    }
  }
  if (problems.empty()) {
    return Check::passed("budgets", {.kernels = rows.size()}, "every kernel is within its budget");
  }
  constexpr const char* hint = "change the kernel, or verify.budgets";
  if (problems.size() == 1) {
    return Check::failed("budgets", Cause::other, problems.front(), hint);
  }
  return Check::failed("budgets", Cause::other,
                       fmt::format("{} budgets are not met", problems.size()), hint)
      .with_details(problems);
}

}  // namespace cudaci
