#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_stages(const CommandLine& line);

}  // namespace cudaci
