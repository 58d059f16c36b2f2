#pragma once

#include "base/os/process.hpp"
#include "compiler_command/compiler_command.hpp"
#include "launcher/protocol/compile_log.hpp"

namespace cudaci {

/// Tells the build folder and the log of a call before it runs, since it may be killed: what it
/// will write, and what it links.
void announce_call(const CompilerCommand& command, const CompileCall& call);

/// Adds to `event` what a call of one source made, and from what, if a build keeps a log.
void describe_result(CompileEvent& event, const CompilerCommand& command, const CompileCall& call,
                     const ProcessStatus& status, const Strings& dependencies);

/// The same for each source of a call that ran as it was given. Only the first is counted.
std::vector<CompileEvent> describe_uncached_results(CompileEvent event,
                                                    const CompilerCommand& command,
                                                    const CompileCall& call,
                                                    const ProcessStatus& status);

}  // namespace cudaci
