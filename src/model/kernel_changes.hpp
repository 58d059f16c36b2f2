#pragma once

#include "model/check.hpp"

namespace cudaci {

/// By "registers", "spills", "stack", "shared", "instructions" and "occupancy" in percent. PTX has
/// only instructions.
using KernelFigures = std::map<std::string, std::uint64_t>;

/// What happened to one kernel on one architecture.
struct KernelChange {
  std::string name;
  /// Without the parts that differ between builds.
  std::string symbol;
  /// "sm_90a", or "compute_90" for PTX.
  std::string arch;
  /// Empty for an added kernel, and for a removed one.
  KernelFigures before;
  KernelFigures after;
  /// The start of a unified diff of its instructions, if it is one of the worst.
  std::string diff;

  /// The name without its template arguments.
  std::string family() const;
  std::int64_t growth(const std::string& figure) const;
  /// The figures in the tables' order, as "32 → 40".
  Strings cells() const;
};

struct KernelChanges {
  /// Why there is no answer; empty if there is one.
  std::string not_compared;
  /// The worst first, with the instances of a template together.
  std::vector<KernelChange> changed;
  std::vector<KernelChange> added;
  std::vector<KernelChange> removed;
  /// The kernels that both sides have.
  std::size_t common = 0;
  std::string baseline_commit;
  /// What else differs between the two sides, such as the toolchain.
  Strings notes;
  bool is_other_toolchain = false;
  /// The changed and added kernels that no test launched; nothing where launches are not known.
  std::optional<Strings> unlaunched;
  /// New spills and lost occupancy.
  Annotations annotations;

  /// "3 of 412 kernels changed, 1 added"
  std::string headline() const;
};

}  // namespace cudaci
