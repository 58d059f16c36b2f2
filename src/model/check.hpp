#pragma once

#include "model/verify_options.hpp"

namespace cudaci {

enum class Verdict : std::uint8_t { passed, failed, not_verified };
inline Strings names_of(Verdict /*any*/) { return {"passed", "failed", "not-verified"}; }

/// A message about a line of a file.
struct Annotation {
  bool is_error = true;
  fs::path file;
  unsigned line = 0;
  std::string message;

  bool operator==(const Annotation&) const = default;
};

using Annotations = std::vector<Annotation>;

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
};

inline Strings names_of(CaseResult::Status /*any*/) { return {"passed", "failed", "skipped"}; }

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
ExitCode exit_code_of(const Checks& checks, GpuMode gpu_mode);

}  // namespace cudaci
