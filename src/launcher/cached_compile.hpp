#pragma once

#include "base/os/process.hpp"
#include "compiler_command/compiler_command.hpp"
#include "launcher/protocol/compile_log.hpp"

namespace cudaci {

/// Serves a call from the cache or the build folder, or compiles and stores it, and says which in
/// `event`. Returns the compiler's status and diagnostics, or nothing if the call must run as it
/// is.
std::optional<CapturedOutput> compile_or_reuse(const CompilerCommand& command,
                                               const CompileCall& call, CompileEvent& event);

}  // namespace cudaci
