#pragma once

#include "base/text/error.hpp"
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

  CaseResult(std::string case_name, Status outcome, std::string why = {})
      : name(std::move(case_name)), status(outcome), message(std::move(why)) {}

  std::string name;
  Status status;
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

/// What a check has looked at. A pass needs some.
struct Evidence {
  /// Build commands that succeeded.
  std::size_t commands = 0;
  std::size_t files = 0;
  std::size_t kernels = 0;
  /// Tests and imports that ran and passed.
  std::size_t tests = 0;
  std::size_t gpus = 0;

  bool is_empty() const { return commands + files + kernels + tests + gpus == 0; }
};

/// The answer to one question. Its verdict is given when it is made, and never changes.
class Check {
 public:
  /// Without evidence, the result is not verified.
  static Check passed(std::string name, const Evidence& evidence, std::string summary);
  static Check failed(std::string name, Cause cause, std::string summary, std::string hint = {});
  /// The project gives it nothing to check.
  static Check not_verified(std::string name, Cause cause, std::string summary,
                            std::string hint = {});
  /// It is not verified, since this runner cannot do it.
  static Check beyond_runner(std::string name, Cause cause, std::string summary,
                             std::string hint = {});

  Verdict verdict() const { return m_verdict; }
  Cause cause() const { return m_cause; }
  bool is_beyond_runner() const { return m_is_beyond_runner; }
  std::size_t count(CaseResult::Status status) const;

  Check with_details(Strings lines) &&;
  Check with_cases(std::vector<CaseResult> results) &&;

  std::string name;
  std::string summary;
  std::string hint;
  Strings details;
  std::vector<CaseResult> cases;
  Annotations annotations;

 private:
  Check(std::string check_name, Verdict verdict, Cause cause, std::string text, std::string advice);

  Verdict m_verdict;
  Cause m_cause;
  bool m_is_beyond_runner = false;
};

std::size_t count_cases(const std::vector<CaseResult>& cases, CaseResult::Status status);

using Checks = std::vector<Check>;

/// Failed if any check failed; passed only if there are checks and all of them passed.
Verdict verdict_of(const Checks& checks);
ExitCode exit_code_of(const Checks& checks, GpuMode gpu_mode);

}  // namespace cudaci
