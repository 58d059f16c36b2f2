#pragma once

#include "cache/launcher/compile_log.hpp"
#include "cache/launcher/through_ccache.hpp"

namespace cudaci::launcher {

/// Adds to `event` what a call of one source made, and from what, if a build keeps a log.
void describe_result(CompileEvent& event, const Invocation& invocation, const CompileCall& call,
                     const ProcessStatus& status, const Strings& dependencies);

/// The same for each source of a call that ran as it was given. Only the first is counted.
std::vector<CompileEvent> describe_uncached_results(CompileEvent event,
                                                    const Invocation& invocation,
                                                    const CompileCall& call,
                                                    const ProcessStatus& status);

}  // namespace cudaci::launcher
