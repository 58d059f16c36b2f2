#pragma once

#include "gpu/lease.hpp"
#include "verify/suite.hpp"
namespace cudaci {

/// A suite that has run, with the results from which the sanitizer picks what to run again.
struct FinishedSuite {
  Suite* suite = nullptr;
  std::vector<CaseResult> cases;
};

/// Proves on a known fault that the tool works here, and then runs under it the tests that passed
/// and launched a kernel. The raw logs stay in `log_folder`.
Check check_with_sanitizer(const SanitizerSettings& settings, const fs::path& program,
                           const std::vector<FinishedSuite>& suites, const SuiteContext& context,
                           const GpuPool& pool, const fs::path& log_folder);

}  // namespace cudaci
