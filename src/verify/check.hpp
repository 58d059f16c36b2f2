#pragma once

#include "build/diagnostics.hpp"
namespace cudaci {

enum class Verdict : std::uint8_t { passed, failed, not_verified };
const char* verdict_name(Verdict verdict);

/// The result of one test.
struct CaseResult {
  enum class Status : std::uint8_t { passed, failed, skipped };

  std::string name;
  Status status = Status::passed;
  /// Why it failed or was skipped.
  std::string message;
  /// The end of what a failed test printed.
  std::string output;
  /// The command that runs it again.
  std::string repeat;
  double seconds = 0;
  /// The mangled names of the kernels that it launched.
  Strings kernels;
  /// It only prepares other tests, so its passing proves nothing.
  bool is_fixture = false;

  const char* status_name() const;
};

struct Check {
  std::string name;
  Verdict verdict = Verdict::passed;
  std::string summary;
  std::string hint;
  /// For a check that is not verified: whether that is the runner's doing or the project's.
  bool runner_cannot = false;
  Strings details;
  std::vector<CaseResult> cases;
  Annotations annotations;

  static Check failed(std::string name, std::string summary, std::string hint = {}) {
    return {std::move(name), Verdict::failed, std::move(summary), std::move(hint)};
  }
  static Check beyond_runner(std::string name, std::string summary, std::string hint = {}) {
    return {std::move(name), Verdict::not_verified, std::move(summary), std::move(hint), true};
  }
  std::size_t count(CaseResult::Status status) const;
};
using Checks = std::vector<Check>;

/// Failed if any check failed; passed only if there are checks and all of them passed.
Verdict verdict_of(const Checks& checks);
/// `gpu_mode` is the setting verify.gpu.
ExitCode exit_code_of(const Checks& checks, const std::string& gpu_mode);

}  // namespace cudaci
