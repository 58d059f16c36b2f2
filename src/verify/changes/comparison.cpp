#include "verify/changes/comparison.hpp"

#include <tuple>

#include "device_code/kernel_name.hpp"

namespace cudaci {
namespace {

auto harm_of(const KernelChange& change) {
  const auto worse = [&](const std::string& figure) {
    return std::max<std::int64_t>(change.growth(figure), 0);
  };
  return std::tuple(
      worse("spills"),
      change.before.empty() ? 0 : std::max<std::int64_t>(-change.growth("occupancy"), 0),
      worse("stack"), worse("registers"), worse("shared"), std::abs(change.growth("instructions")));
}

/// The worst first. A template's instances follow its worst one.
void rank(std::vector<KernelChange>& changes) {
  std::vector<std::pair<decltype(harm_of({})), std::size_t>> order;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    order.emplace_back(harm_of(changes[i]), i);
  }
  std::ranges::stable_sort(order, std::greater(), [](const auto& each) { return each.first; });
  std::map<std::string, std::size_t> numbers;
  std::vector<std::vector<KernelChange>> families;
  for (const auto& [harm, i] : order) {
    const std::size_t number =
        numbers.try_emplace(changes[i].family(), numbers.size()).first->second;
    families.resize(numbers.size());
    families[number].push_back(std::move(changes[i]));
  }
  changes.clear();
  for (auto& family : families) {
    std::ranges::move(family, std::back_inserter(changes));
  }
}

KernelChange change_of(const std::string& symbol, const std::string& arch, KernelFigures before,
                       KernelFigures after) {
  return {.name = replace_all(KernelName::of(symbol).name, "_INTERNAL::", ""),
          .symbol = symbol,
          .arch = arch,
          .before = std::move(before),
          .after = std::move(after)};
}

Strings architectures_only_in(const KernelSnapshot& one, const KernelSnapshot& other) {
  Strings names;
  for (const auto& [arch, kernels] : one.kernels) {
    if (!other.kernels.contains(arch)) {
      names.push_back(arch);
    }
  }
  return names;
}

void note_what_else_differs(KernelChanges& changes, const KernelSnapshot& before,
                            const KernelSnapshot& after) {
  const auto text = [](const std::set<std::string>& releases) {
    return join({releases.begin(), releases.end()}, " and ");
  };
  changes.is_other_toolchain =
      !before.releases.empty() && !after.releases.empty() && before.releases != after.releases;
  if (changes.is_other_toolchain) {
    changes.notes.push_back(fmt::format(
        "the toolchain changed from CUDA {} to {}, which by itself changes machine code",
        text(before.releases), text(after.releases)));
  }
  if (before.kernels.empty() || after.kernels.empty()) {
    return;
  }
  const Strings dropped = architectures_only_in(before, after);
  const Strings gained = architectures_only_in(after, before);
  if (gained.size() == after.kernels.size()) {
    changes.not_compared = fmt::format("the old ones are for {}, and the new ones for {}",
                                       join(dropped, ", "), join(gained, ", "));
    return;
  }
  if (!dropped.empty()) {
    changes.notes.push_back(fmt::format("only the old build has code for {}", join(dropped, ", ")));
  }
  if (!gained.empty()) {
    changes.notes.push_back(fmt::format("only the new build has code for {}", join(gained, ", ")));
  }
}

bool is_in(const KernelSnapshot& snapshot, const std::string& symbol) {
  return std::ranges::any_of(snapshot.kernels,
                             [&](const auto& each) { return each.second.contains(symbol); });
}

enum class Side : std::uint8_t { before, after };

/// Those that `other` lacks wholly are listed apart. One that it lacks on one architecture has
/// changed.
void add_missing(KernelChanges& changes, const KernelSnapshot& one, const KernelSnapshot& other,
                 Side side) {
  auto& apart = side == Side::after ? changes.added : changes.removed;
  for (const auto& [arch, kernels] : one.kernels) {
    const auto others = other.kernels.find(arch);
    for (const auto& [symbol, kernel] : kernels) {
      const bool is_shared_arch = others != other.kernels.end();
      if (is_shared_arch ? others->second.contains(symbol) : is_in(other, symbol)) {
        continue;
      }
      KernelChange change = change_of(symbol, arch, {}, {});
      auto& figures = side == Side::after ? change.after : change.before;
      figures = kernel.figures;
      auto& list = is_in(other, symbol) ? changes.changed : apart;
      list.push_back(std::move(change));
    }
  }
}

}  // namespace

KernelChanges compare_kernels(const KernelSnapshot& before, const KernelSnapshot& after) {
  KernelChanges changes{.baseline_commit = before.commit};
  note_what_else_differs(changes, before, after);
  if (before.kernels.empty() && after.kernels.empty()) {
    changes.not_compared = "neither side holds any";
  }
  if (!changes.not_compared.empty()) {
    return changes;
  }
  std::set<std::string_view> common;
  for (const auto& [arch, kernels] : after.kernels) {
    const auto earlier = before.kernels.find(arch);
    for (const auto& [symbol, kernel] : kernels) {
      if (is_in(before, symbol)) {
        common.insert(symbol);
      }
      if (earlier == before.kernels.end() || !earlier->second.contains(symbol)) {
        continue;
      }
      if (const auto& old = earlier->second.at(symbol);
          old.fingerprints() != kernel.fingerprints()) {
        changes.changed.push_back(change_of(symbol, arch, old.figures, kernel.figures));
      }
    }
  }
  changes.common = common.size();
  add_missing(changes, after, before, Side::after);
  add_missing(changes, before, after, Side::before);
  for (auto* list : {&changes.changed, &changes.added, &changes.removed}) {
    rank(*list);
  }
  return changes;
}

}  // namespace cudaci
