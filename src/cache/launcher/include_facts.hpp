#pragma once

#include <functional>
#include <optional>

#include "cache/launcher/change_watch.hpp"
#include "cache/launcher/path_aliases.hpp"

namespace cudaci::launcher {

/// What must be true for the preprocessor to read the same files again. All paths are shortened.
struct IncludeFacts {
  /// Files whose contents must be unchanged, and one fingerprint of them all.
  Strings read;
  std::string contents;
  /// Where a header was looked for, or may have been, and there was none.
  Strings absent;
  /// Files whose presence __has_include may have seen.
  Strings present;
  /// Pairs of paths that must lead to one file: a path with ".." or links, and the plain one.
  Strings same;
  /// Pairs of a header that is not in `read` and its relocated_fingerprint.
  Strings relocatable;
  std::string unprovable;
};

/// Gives the text that the compiler proper reads; nothing if that fails.
using Preprocessor = std::function<std::optional<std::string>()>;

/// `dependencies` is the -MD list of a compile that began after `watch`; `search_folders` are all
/// its include folders.
IncludeFacts gather_include_facts(const CompileCall& call, const Strings& dependencies,
                                  const Strings& search_folders, const PathAliases& aliases,
                                  const fs::path& notes, ChangeWatch& watch,
                                  const Preprocessor& preprocess);

}  // namespace cudaci::launcher
