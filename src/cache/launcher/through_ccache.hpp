#pragma once

#include "cache/launcher/compile_job.hpp"
#include "cache/launcher/compile_log.hpp"
#include "cache/launcher/protocol.hpp"

/// ccache never sees the real command. It runs in depend mode, in a scratch folder of links named
/// after the path aliases, on a fixed command whose only flag is our key and whose "compiler" is
/// the launcher again. So every ccache version is equally safe, and hits wherever the files are.
namespace cudaci::launcher {

/// Set only for the launcher that ccache starts on a miss. It names the scratch folder.
inline constexpr const char* k_scratch_variable = "CUDA_CI_LAUNCHER_SCRATCH";

/// The compiler and its arguments, as the caller gave them.
struct Invocation {
  fs::path compiler;
  Strings arguments;
  Environment environment;

  bool is_nvcc() const { return is_nvcc_program(compiler); }
  CompileCall parse() const { return parse_compile_call(is_nvcc(), arguments, environment); }
};

/// Serves a call from the cache, or compiles and stores it, and says which in `event`. Returns the
/// compiler's status and diagnostics, or nothing if the call must run uncached.
std::optional<CapturedOutput> compile_through_ccache(const Invocation& invocation,
                                                     const CompileCall& call, CompileEvent& event);

/// What the launcher does when ccache starts it.
int compile_for_ccache(const fs::path& scratch);

/// The environment for the real ccache: our settings, and none of the user's that could matter.
Environment ccache_environment(const Environment& environment);

}  // namespace cudaci::launcher
