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
  /// Names that macros hold, which may be tested or included.
  Strings named;
  /// Has an #include whose name comes from a macro.
  bool computed_include = false;
  /// The macros whose value __has_include tests.
  Strings tested_macros;
  /// The macros that are defined as a header name.
  Strings name_macros;
  /// Names __builtin_FILE or source_location.
  bool asks_for_own_path = false;
  /// Why the file's effect cannot be known from its text; empty if it can.
  std::string unprovable;
};

inline constexpr const char* k_assembler_reads_files = "its assembly uses .include or .incbin";

Directives scan_directives(std::string_view text);

}  // namespace cudaci
