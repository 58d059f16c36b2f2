#pragma once

#include "base/os/process.hpp"
#include "compiler/compile_log.hpp"
#include "compiler/protocol.hpp"
#include "launcher/compile_call.hpp"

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

/// Runs an nvcc call that `can_be_split` as one cached compile for each source, and then its link.
/// Each compile is added to `events`. Returns nothing if the call must run as it is.
std::optional<CapturedOutput> run_split_call(const Invocation& invocation, const CompileCall& call,
                                             std::vector<CompileEvent>& events);

/// CMake identifies nvcc in every new build folder. One verbose call compiles and links a program,
/// which takes seconds; CMake then reads the steps that nvcc printed, and the program.
///
/// If `invocation` is that call, this has nvcc list its steps, takes the object from the cache and
/// has nvcc link it. Returns nothing for another call, or if a step fails: the call must then run
/// as it is.
std::optional<CapturedOutput> answer_cmake_identification(const Invocation& invocation);

// While a shard lists the build's compiles, these write a placeholder and return true.

bool defer_compile(const Invocation& invocation, const CompileCall& call);
/// Only if a placeholder would go into `output`.
bool defer_link(const Invocation& invocation, const std::string& output);

/// Adds to `event` what a call of one source made, and from what, if a build keeps a log.
void describe_result(CompileEvent& event, const Invocation& invocation, const CompileCall& call,
                     const ProcessStatus& status, const Strings& dependencies);

/// The same for each source of a call that ran as it was given. Only the first is counted.
std::vector<CompileEvent> describe_uncached_results(CompileEvent event,
                                                    const Invocation& invocation,
                                                    const CompileCall& call,
                                                    const ProcessStatus& status);

}  // namespace cudaci::launcher
