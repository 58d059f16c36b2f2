#pragma once

#include "util/strings.hpp"

namespace cudaci {

/// A hint for a mistyped word: the closest choices, or all of them if none is close.
std::string suggest(std::string_view typed, const Strings& choices);

}  // namespace cudaci
