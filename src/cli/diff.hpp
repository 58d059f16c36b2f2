#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_diff(const CommandLine& line);

}  // namespace cudaci
