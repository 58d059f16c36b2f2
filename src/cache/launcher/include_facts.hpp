#pragma once

#include "cache/launcher/path_aliases.hpp"

namespace cudaci::launcher {

/// What must be true for the preprocessor to read the same files again. All paths are shortened.
struct IncludeFacts {
  /// Files whose contents must be unchanged. ccache checks these.
  Strings read;
  /// More such files, which the launcher checks, and one fingerprint of them all.
  Strings installed;
  std::string installed_contents;
  /// Where a header was looked for, or may have been, and there was none.
  Strings absent;
  /// Files whose presence __has_include may have seen.
  Strings present;
  /// Pairs of paths that must lead to one file: a path with ".." or links, and the plain one.
  Strings same;
  std::string unprovable;
};

/// `dependencies` is the compiler's own -MD list; `search_folders` are all its include folders.
IncludeFacts gather_include_facts(const CompileCall& call, const Strings& dependencies,
                                  const Strings& search_folders, const PathAliases& aliases);

/// Puts the files of each folder side by side, which makes them quicker to check.
void sort_by_folder(Strings& paths);

}  // namespace cudaci::launcher
