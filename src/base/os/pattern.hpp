#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// Whether a name is one of the patterns, or matches one in which * and ? are wildcards.
/// Brackets stand for themselves, since the names of tests hold them.
bool matches_any(const Strings& patterns, const std::string& name);

/// Whether a POSIX extended expression matches in a piece of a text; nothing if it is malformed.
/// ^ and $ match only if the piece is at the text's start, or at its end.
std::optional<bool> search_expression(const std::string& expression, const std::string& piece,
                                      bool at_start, bool at_end);

}  // namespace cudaci
