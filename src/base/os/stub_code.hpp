#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

// Machine code for a stub's functions.
std::string code_that_returns(std::uint16_t result);
/// Sends the message to a StubListener and to stderr, and ends the process as a failure.
std::string code_that_stops(const std::string& message);

}  // namespace cudaci
