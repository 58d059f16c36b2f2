#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_doctor(const CommandLine& line);

}  // namespace cudaci
