#pragma once

#include "cli/command_line.hpp"

namespace cudaci {

struct CommandEntry {
  std::string name;
  /// Returns the exit status.
  int (*run)(const CommandLine&);
  /// Empty for a command that only cuda-ci itself, or its action, starts.
  std::string help;
  std::string operands;
  Strings examples;
  /// Those that its --help lists, separated by spaces.
  std::string common_flags;
};
const std::vector<CommandEntry>& all_commands();

/// Everything that main does.
int run_cuda_ci(const Strings& arguments);

}  // namespace cudaci
