#pragma once

#include "base/os/change_watch.hpp"
#include "launcher/path_aliases.hpp"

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
  /// Pairs of an alias and its folder, whose path the object holds.
  Strings places;
  /// A fingerprint of the preprocessor's output, where the other facts cannot vouch for that.
  std::string preprocessed;
  std::string unprovable;

  std::string pack() const;
  static std::optional<IncludeFacts> unpack(std::string_view packed);
};

/// Gives the text that the compiler proper reads; empty if that fails.
using Preprocessor = std::function<const std::string&()>;

/// The same wherever the aliased folders are.
std::string preprocessed_fingerprint(const std::string& text, const PathAliases& aliases);

/// `dependencies` is the -MD list of a compile that began after `watch`; `search_folders` are all
/// its include folders.
IncludeFacts gather_include_facts(const CompileCall& call, const Strings& dependencies,
                                  const Strings& search_folders, const PathAliases& aliases,
                                  const fs::path& memos, ChangeWatch& watch,
                                  const Preprocessor& preprocess);

/// Fingerprints the files that were read, and orders the facts so that they are quick to check.
void seal(IncludeFacts& facts, const PathAliases& aliases, const fs::path& memos);

/// All but `preprocessed`, which takes the compiler to check.
bool still_hold(const IncludeFacts& facts, const PathAliases& aliases, const fs::path& memos);

// A generated header often holds `#define SOURCE_DIR "/the/checkout"` for the sake of a test or
// two, and every other file that includes it would miss from another checkout.

/// Moves a header from `facts.read` to `facts.relocatable` if it defines such macros, no other
/// line or flag names any of them, and the preprocessor expands none.
void set_relocatable_headers_apart(IncludeFacts& facts, const CompileCall& call,
                                   const PathAliases& aliases, const Preprocessor& preprocess);

/// A fingerprint of a header that is the same wherever the folders in those macros are.
std::string relocated_fingerprint(std::string_view header, const PathAliases& aliases);

/// What the project's own files tell before they are compiled.
struct CompileForecast {
  /// Where it will look for headers. These are the folders worth watching, since a build may write
  /// into them; a wrong guess only costs an entry.
  Strings header_folders;
  bool needs_preprocessor = false;
};

CompileForecast forecast_compile(const CompileCall& call, const PathAliases& aliases);

}  // namespace cudaci::launcher
