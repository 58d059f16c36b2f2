#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

struct GitCheckout {
  fs::path root;
  /// HEAD, then its nearest ancestors; empty before the first commit.
  Strings commits;
  /// HEAD's first parent, even where a shallow clone lacks that commit.
  std::string parent;
};

/// The nearest folder at or above `folder` that has a .git. It does not start libgit2, which loads
/// every CA certificate and so takes longer than a warm set-up may.
std::optional<fs::path> find_git_root(fs::path folder);

/// The files in the index, those of submodules too, as absolute paths.
Paths tracked_files(const fs::path& root);

/// The checkout that holds `folder`, whoever owns it; nothing if there is none.
std::optional<GitCheckout> find_git_checkout(const fs::path& folder);

/// Empty outside a checkout, and before its first commit.
inline std::string head_commit(const fs::path& folder) {
  const auto checkout = find_git_checkout(folder);
  return checkout && !checkout->commits.empty() ? checkout->commits.front() : "";
}

/// The submodules whose folders are empty, relative to the root.
Strings missing_submodules(const fs::path& root);

/// The files that differ from the merge base with `revision`, uncommitted and new ones included.
Paths files_changed_since(const fs::path& root, const std::string& revision);

/// The hunks of a unified diff.
std::string diff_lines(std::string_view before, std::string_view after);

}  // namespace cudaci
