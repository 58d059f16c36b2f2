#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_completions(const CommandLine& line);

}  // namespace cudaci
