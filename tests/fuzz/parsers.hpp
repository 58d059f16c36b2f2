#pragma once

#include <cstddef>

namespace cudaci::fuzz {

/// Feeds `input`, less its first byte, to the parser which that byte chooses. A refusal is fine.
/// Throws std::logic_error if what was accepted breaks a property of the format.
void parse_anything(std::string_view input);

/// Valid inputs for each parser, to be mutated.
std::vector<std::string> seeds();

}  // namespace cudaci::fuzz
