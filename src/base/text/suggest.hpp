#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// A hint for a mistyped word: the closest choices. If none is close, `otherwise` or all of them.
std::string suggest(std::string_view typed, const Strings& choices,
                    const std::string& otherwise = {});

}  // namespace cudaci
