#pragma once

#include "verify/sanitizer/sanitizer.hpp"

namespace cudaci {

/// How one tool of compute-sanitizer is started, and where its logs go.
class SanitizerCommand {
 public:
  SanitizerCommand(SanitizerOptions options, fs::path program, const Environment& environment,
                   fs::path log_folder);

  const Environment& environment() const { return m_environment; }
  /// The words to put before the command of the process with this name. `more` are the user's,
  /// which replace our defaults.
  Strings prefix(const std::string& name, const Strings& more) const;
  SanitizerRuns collect(const std::string& name) const;

  // Each is empty if the tool can be trusted on this runner, and else says why not.
  std::string miss_of_canary(const GpuPool& pool) const;
  std::string false_alarm(const GpuPool& pool) const;

 private:
  std::string log_stem(const std::string& name) const;
  SanitizerLog run_trial_kernel(const std::string& kernel, const GpuPool& pool) const;

  SanitizerOptions m_options;
  fs::path m_program;
  Environment m_environment;
  fs::path m_folder;
  bool m_knows_strip_paths;
};

}  // namespace cudaci
