#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// The prerequisites of the first rule in a Makefile-style dependency file.
Strings parse_depfile(std::string_view text);

/// As -MP asks, so that make goes on when a header is gone.
enum class PhonyTargets : std::uint8_t { none, for_headers };

/// `targets` are written as they are.
std::string format_depfile(const Strings& targets, const Strings& prerequisites,
                           PhonyTargets phony);

std::string escape_for_make(std::string_view path);

}  // namespace cudaci
