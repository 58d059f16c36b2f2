#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_action(const CommandLine& line);

}  // namespace cudaci
