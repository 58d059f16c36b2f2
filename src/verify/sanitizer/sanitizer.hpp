#pragma once

#include "verify/sanitizer/sanitizer_log.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

/// What one process left behind. Bazel starts the tool once for each shard of a target.
struct SanitizerRuns {
  SanitizerLog log;
  std::size_t started = 0;
  /// Those in which the program came to its end.
  std::size_t witnessed = 0;
};

/// A suite that has run, with the results from which the sanitizer picks what to run again.
struct FinishedSuite {
  Suite* suite = nullptr;
  std::vector<CaseResult> cases;
};

/// Proves on a known fault that the tool works here, and then runs under it the tests that passed.
/// It lists every other test as not covered. The raw logs stay in `log_folder`.
Check check_with_sanitizer(const SanitizerOptions& settings, const fs::path& program,
                           const std::vector<FinishedSuite>& suites, const SuiteContext& context,
                           const fs::path& log_folder);

}  // namespace cudaci
