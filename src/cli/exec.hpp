#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_exec(const CommandLine& line);

}  // namespace cudaci
