#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_lock(const CommandLine& line);

}  // namespace cudaci
