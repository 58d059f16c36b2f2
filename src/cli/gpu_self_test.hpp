#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

int command_gpu_self_test(const CommandLine& line);

}  // namespace cudaci
