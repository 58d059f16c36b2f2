#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// Encodes all but letters, digits, "-._~" and the characters in `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = "");
std::string percent_decode(std::string_view text);

}  // namespace cudaci
