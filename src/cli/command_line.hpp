#pragma once

#include "app/invocation.hpp"

namespace cudaci {

struct CommandLine : Invocation {
  std::string command;
  /// The words after the command that are no flags; for exec, the program and its arguments.
  Strings operands;
  std::string shell;
  bool wants_help = false;
  bool wants_all_flags = false;
  bool wants_version = false;
  bool wants_self_test = false;

  /// Throws a usage error, with the nearest flag for an unknown one.
  static CommandLine parse(const Strings& typed, Secrets& secrets);
  /// Refuses more than `most` operands.
  void allow_operands(std::size_t most) const;
};

}  // namespace cudaci
