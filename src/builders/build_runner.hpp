#pragma once

#include <set>

#include "base/os/clock.hpp"
#include "base/os/process.hpp"
#include "base/text/secrets.hpp"
#include "machine/python_environment.hpp"
#include "model/build_options.hpp"
#include "model/check.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"

namespace cudaci {

/// What is to be built, and where.
struct BuildRequest {
  BuildOptions options;
  BazelOptions bazel;
  std::vector<KernelSpec> kernels;
  fs::path project;
  /// The checkout's root, or else the project.
  fs::path source_root;
  fs::path folder;
  /// These two may lie in the project, and are no part of it.
  fs::path store;
  fs::path compiler_cache;
  /// The settings `components` and `env`, without secrets, and the names that `env` unsets.
  Wanted components;
  Variables env;
  Strings unset_env;

  PythonChoice python;
  /// What pip and uv get beside the environment.
  Variables installer_variables;
  bool offline = false;
  /// `cuda-version` follows PyTorch.
  bool needs_torch = false;
  /// A later stage looks into the wheels.
  bool is_verified = false;
  /// The folders that `cache.remote` names.
  Paths remote_cache_folders;
  /// The setting `cache.shards`.
  fs::path shard_caches;
  Secrets secrets;
  /// Since cuda-ci started.
  Stopwatch watch;
};

/// The build has reached `build.time-limit`.
class OutOfTime : public Error {
 public:
  /// `progress` is the build tool's own last word of it, such as "120/302"; it may be empty.
  explicit OutOfTime(const std::string& progress)
      : Error(failure(progress).because(Cause::time_limit)) {}
};

/// `build.args`, with its placeholders filled in.
Strings build_arguments(const BuildOptions& options, const Toolchain& toolchain);

/// Runs the steps of a build in the toolchain's environment, shows their output, and reads it
/// for annotations and for the cause of a failure.
struct BuildRunner {
  const BuildRequest& request;
  const Toolchain& toolchain;
  Environment environment;
  const ProcessRunner& processes;
  Annotations& annotations;
  unsigned jobs = 1;
  /// The files that earlier builds created, and that nobody else has written to.
  std::set<fs::path> own_files;
  /// Gets each command, and each line of their output.
  OutputSink observer;
  /// While a shard lists the compiles, the build goes on after errors, and its output is kept back.
  bool is_listing = false;

  const BuildOptions& options() const { return request.options; }
  const fs::path& project() const { return request.project; }
  const fs::path& folder() const { return request.folder; }
  BuildLayout layout() const { return {request.folder}; }

  /// Runs a program in the project's folder. Throws a failure that names `step`. `watch`
  /// gets each line of its output.
  void run(const std::string& step, const Strings& command, const Variables& more = {},
           const OutputSink& watch = {}) const;
  /// A command with what is left of `build.time-limit`. Throws OutOfTime if nothing is.
  Command within_time_limit(Command command) const;
  /// Shows a line of a compiler's output, and takes any annotation from it.
  void show(std::string_view line) const;
  /// Runs the user's shell commands of a setting, each in a shell of its own.
  void run_scripts(const std::string& setting, const Strings& scripts,
                   const Variables& more = {}) const;
  /// Runs a program that may start CMake, and warns of definitions in `build.args` that went
  /// unread.
  void run_configure_step(const std::string& step, const Strings& command,
                          const Variables& more = {}) const;
  Strings arguments() const { return build_arguments(options(), toolchain); }
};

/// Whether a command, such as `export A=1` or `cd src`, does nothing that outlives its shell.
bool only_changes_its_shell(const std::string& script);

}  // namespace cudaci
