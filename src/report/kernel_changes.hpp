#pragma once

#include "environment/setup.hpp"
#include "model/verification.hpp"

namespace cudaci {

/// The lines that the terminal shows for them.
Strings change_lines(const KernelChanges& changes);
Json changes_json(const KernelChanges& changes);
/// What tables show: the first few rows of each template, with a count of the rest on the last.
struct ChangeRow {
  const KernelChange* change = nullptr;
  /// "changed", "added" or "removed"
  const char* kind = "";
  std::size_t more = 0;

  std::string label() const;
};
std::vector<ChangeRow> change_rows(const KernelChanges& changes);

}  // namespace cudaci
