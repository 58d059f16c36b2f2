#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// Whether a name is one of the patterns, or matches one in which * and ? are wildcards.
/// Brackets stand for themselves, since the names of tests hold them.
bool matches_any(const Strings& patterns, const std::string& name);

struct TextPiece {
  const std::string& text;
  bool is_at_start = true;
  bool is_at_end = true;
};

/// Whether a POSIX extended expression matches in a piece of a text; nothing if it is malformed.
/// ^ and $ match only if the piece is at the text's start, or at its end.
std::optional<bool> search_expression(const std::string& expression, const TextPiece& piece);

}  // namespace cudaci
