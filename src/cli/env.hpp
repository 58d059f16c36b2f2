#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_env(const CommandLine& line);

}  // namespace cudaci
