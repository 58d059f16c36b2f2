#include "model/kernel_changes.hpp"

namespace cudaci {
namespace {

std::size_t count_kernels(const std::vector<KernelChange>& rows) {
  std::set<std::string_view> symbols;
  for (const auto& row : rows) {
    symbols.insert(row.symbol);
  }
  return symbols.size();
}

}  // namespace

std::string KernelChange::family() const { return std::string(before_any(name, "<")); }

std::int64_t KernelChange::growth(const std::string& figure) const {
  const auto value = [&](const KernelFigures& figures) {
    return figures.contains(figure) ? static_cast<std::int64_t>(figures.at(figure)) : 0;
  };
  return value(after) - value(before);
}

Strings KernelChange::cells() const {
  Strings texts;
  for (const std::string figure :
       {"registers", "spills", "stack", "shared", "instructions", "occupancy"}) {
    Strings values;
    for (const KernelFigures* side : {&before, &after}) {
      if (side->contains(figure)) {
        add_once(values, fmt::format("{}{}", side->at(figure), figure == "occupancy" ? "%" : ""));
      }
    }
    texts.push_back(values.empty() ? "-" : join(values, " → "));
  }
  return texts;
}

std::string KernelChanges::headline() const {
  if (!not_compared.empty()) {
    return "kernels were not compared: " + not_compared;
  }
  if (changed.empty() && added.empty() && removed.empty()) {
    return "no device code changed";
  }
  std::string text = fmt::format("{} of {} kernel{} changed", count_kernels(changed), common,
                                 common == 1 ? "" : "s");
  text += added.empty() ? "" : fmt::format(", {} added", count_kernels(added));
  text += removed.empty() ? "" : fmt::format(", {} removed", count_kernels(removed));
  return text + (is_other_toolchain ? ", with another toolchain" : "");
}

}  // namespace cudaci
