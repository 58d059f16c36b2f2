#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// The header names that a source file mentions, whichever branches the preprocessor takes.
struct Directives {
  /// Names in quotes, which are looked for beside the file first.
  Strings quoted;
  Strings angled;
  /// Names that __has_include tests.
  Strings tested_quoted;
  Strings tested_angled;
  /// Those of `tested_angled` that reach it through a macro, which expands the words in them.
  Strings tested_through_macros;
  /// It tests a name that only the preprocessor can work out, or spells directives in a rare way.
  bool needs_preprocessor = false;
  /// The macros that it defines, and the header names that they hold.
  Strings macros;
  Strings named;
  /// Has an #include whose name comes from a macro.
  bool computed_include = false;
  /// Names __builtin_FILE or source_location.
  bool asks_for_own_path = false;
  /// Why the file's effect cannot be known from its text; empty if it can.
  std::string unprovable;
};

inline constexpr const char* k_assembler_reads_files = "its assembly uses .include or .incbin";

Directives scan_directives(std::string_view text);

}  // namespace cudaci
