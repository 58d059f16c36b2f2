#pragma once

#include "compiler_command/compiler_command.hpp"

namespace cudaci {

// While a shard lists the build's compiles, these write a placeholder and return true.
bool defer_compile(const CompilerCommand& command, const CompileCall& call);
/// Only if a placeholder would go into `output`.
bool defer_link(const CompilerCommand& command, const std::string& output);

}  // namespace cudaci
