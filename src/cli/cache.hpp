#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_cache(const CommandLine& line);

}  // namespace cudaci
