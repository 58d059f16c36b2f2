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

int command_stages(const CommandLine& line);
int command_env(const CommandLine& line);
int command_exec(const CommandLine& line);
int command_lock(const CommandLine& line);
int command_diff(const CommandLine& line);
int command_doctor(const CommandLine& line);
int command_gpu_self_test(const CommandLine& line);
int command_cache(const CommandLine& line);
int command_init(const CommandLine& line);
int command_completions(const CommandLine& line);
int command_help(const CommandLine& line);
int command_action(const CommandLine& line);

}  // namespace cudaci
