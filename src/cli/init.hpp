#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_init(const CommandLine& line);

}  // namespace cudaci
