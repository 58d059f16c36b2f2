#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_help(const CommandLine& line);

}  // namespace cudaci
