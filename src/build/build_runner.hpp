#pragma once

#include "build/diagnostics.hpp"
#include "plan/plan.hpp"
#include "toolchain/toolchain.hpp"
#include "util/process.hpp"
namespace cudaci {

/// `build.args`, with its placeholders filled in.
Strings build_arguments(const Plan& plan, const Toolchain& toolchain);

/// Runs the steps of a build in the toolchain's environment, shows their output, and reads it
/// for annotations and for the cause of a failure.
struct BuildRunner {
  const Plan& plan;
  const Toolchain& toolchain;
  Environment environment;
  /// The build folder.
  fs::path folder;
  unsigned jobs = 1;
  Annotations& annotations;
  /// Nothing is known of what earlier builds left, so all must be compiled again.
  bool starts_afresh = false;

  const BuildSettings& settings() const { return plan.settings.build; }
  const fs::path& project() const { return plan.settings.project; }

  /// Runs a program in the project's folder. Throws a failure that names `step`. `watch`
  /// gets each line of its output.
  void run(const std::string& step, const Strings& command, const Variables& more = {},
           const OutputSink& watch = {}) const;
  /// Runs the user's shell commands of a setting, each in a shell of its own.
  void run_scripts(const std::string& setting, const Strings& scripts,
                   const Variables& more = {}) const;
  /// Runs a program that may start CMake, and warns of definitions in `build.args` that went
  /// unread.
  void run_configure_step(const std::string& step, const Strings& command,
                          const Variables& more = {}) const;
  Strings arguments() const { return build_arguments(plan, toolchain); }
};

/// Whether a command, such as `export A=1` or `cd src`, does nothing that outlives its shell.
bool only_changes_its_shell(const std::string& script);

/// The command that runs a line which the user wrote for a shell.
Strings shell_command(const std::string& script, const Environment& environment);

}  // namespace cudaci
