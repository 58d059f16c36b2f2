#pragma once

#include "verify/suites/suite.hpp"

namespace cudaci {

struct SanitizerFinding {
  /// "Invalid __global__ write of size 4 bytes"
  std::string headline;
  std::string function;
  fs::path file;
  unsigned line = 0;
  /// The first such record, whole.
  std::string text;
  std::uint64_t count = 1;

  /// Equal for the same fault in another thread, at another address or in another test.
  std::string identity() const;
};

/// What compute-sanitizer wrote.
struct SanitizerLog {
  /// Each fault once.
  std::vector<SanitizerFinding> findings;
  /// From the closing summary; nothing if the tool never got that far.
  std::optional<std::uint64_t> reported;
  /// The tool's own trouble, which means that something went unchecked.
  std::string tool_error;

  static SanitizerLog parse(std::string_view text);
  static SanitizerLog read(const fs::path& file);
};

/// Adds a finding, or counts it with one that is the same fault.
void add_finding(std::vector<SanitizerFinding>& findings, const SanitizerFinding& finding);

/// A suite that has run, with the results from which the sanitizer picks what to run again.
struct FinishedSuite {
  Suite* suite = nullptr;
  std::vector<CaseResult> cases;
};

/// Proves on a known fault that the tool works here, and then runs under it the tests that passed
/// and launched a kernel. The raw logs stay in `log_folder`.
Check check_with_sanitizer(const SanitizerOptions& settings, const fs::path& program,
                           const std::vector<FinishedSuite>& suites, const SuiteContext& context,
                           const GpuPool& pool, const fs::path& log_folder);

}  // namespace cudaci
