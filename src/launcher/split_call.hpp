#pragma once

#include "base/os/process.hpp"
#include "compiler_command/compiler_command.hpp"
#include "launcher/protocol/compile_log.hpp"

namespace cudaci {

/// Runs an nvcc call that `can_be_split` as one cached compile for each source, and then its link.
/// Each compile is added to `events`. Returns nothing if the call must run as it is.
std::optional<CapturedOutput> run_split_call(const CompilerCommand& command,
                                             const CompileCall& call,
                                             std::vector<CompileEvent>& events);

}  // namespace cudaci
