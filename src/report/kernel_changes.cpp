#include "report/kernel_changes.hpp"

#include <ranges>

#include "report/report.hpp"

namespace cudaci {
namespace {

Json changes_as_json(const std::vector<KernelChange>& changes) {
  Json list = Json::array();
  for (const auto& change : changes) {
    list.push_back({{"name", change.name},
                    {"template", change.family()},
                    {"symbol", change.symbol},
                    {"arch", change.arch},
                    {"before", change.before},
                    {"after", change.after},
                    {"diff", change.diff}});
  }
  return list;
}

}  // namespace

std::string ChangeRow::label() const {
  return printable(change->name, 120) +
         (more == 0 ? ""
                    : fmt::format(", and {} more of {}", more, printable(change->family(), 60)));
}

std::vector<ChangeRow> change_rows(const KernelChanges& changes) {
  constexpr std::size_t most_of_a_template = 3;
  std::vector<ChangeRow> rows;
  for (const auto& [list, kind] : {std::pair{&changes.changed, "changed"},
                                   {&changes.added, "added"},
                                   {&changes.removed, "removed"}}) {
    std::size_t count = 0;
    for (const auto& change : *list) {
      count = count > 0 && rows.back().change->family() == change.family() ? count + 1 : 1;
      if (count <= most_of_a_template) {
        rows.push_back({&change, kind});
      } else {
        ++rows.back().more;
      }
    }
  }
  return rows;
}

Strings change_lines(const KernelChanges& changes) {
  constexpr std::size_t most_rows = 30;
  constexpr const char* layout = "{:8}{:12}{:>10} {:>10} {:>11} {:>14} {:>14} {:>11}  {}";
  Strings lines{changes.headline()};
  for (const auto& note : changes.notes) {
    lines.push_back("  " + printable(note));
  }
  const std::vector<ChangeRow> rows = change_rows(changes);
  if (!rows.empty()) {
    lines.push_back(fmt::format(layout, "", "target", "registers", "spills", "stack", "shared",
                                "instructions", "occupancy", "kernel"));
  }
  for (const auto& row : rows | std::views::take(most_rows)) {
    const Strings cells = row.change->cells();
    lines.push_back(fmt::format(layout, row.kind, printable(row.change->arch), cells[0], cells[1],
                                cells[2], cells[3], cells[4], cells[5], row.label()));
  }
  if (rows.size() > most_rows) {
    lines.push_back(fmt::format("and {} more; --json lists all", rows.size() - most_rows));
  }
  const Strings unlaunched = changes.unlaunched.value_or(Strings());
  for (const auto& name : unlaunched | std::views::take(most_rows)) {
    lines.push_back("no test launched the changed kernel " + printable(name, 300));
  }
  return lines;
}

Json changes_json(const KernelChanges& changes) {
  return {{"summary", changes.headline()},
          {"compared", changes.not_compared.empty()},
          {"baseline-commit", changes.baseline_commit},
          {"notes", changes.notes},
          {"toolchain-changed", changes.is_other_toolchain},
          {"kernels-in-both", changes.common},
          {"changed", changes_as_json(changes.changed)},
          {"added", changes_as_json(changes.added)},
          {"removed", changes_as_json(changes.removed)},
          {"unlaunched", changes.unlaunched ? Json(*changes.unlaunched) : Json()}};
}

}  // namespace cudaci
