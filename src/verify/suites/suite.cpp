#include "verify/suites/suite.hpp"

#include "base/os/pattern.hpp"
#include "base/text/units.hpp"
#include "verify/suites/bazel.hpp"
#include "verify/suites/commands.hpp"
#include "verify/suites/ctest.hpp"
#include "verify/suites/pytest.hpp"

namespace cudaci {
namespace {

/// The first of `expressions` that the output matched, or null.
const std::string* first_matched(const Strings& expressions, const TestRun& run) {
  const auto found = std::ranges::find_first_of(expressions, run.matched);
  return found == expressions.end() ? nullptr : &*found;
}

std::string why_it_failed(const TestProcess& process, const TestRun& run) {
  if (!run.not_started.empty()) {
    return "it did not run: " + run.not_started;
  }
  if (run.status.timed_out) {
    return "timeout after " + format_duration(run.time_limit);
  }
  if (run.status.signal != 0) {
    return run.status.describe();
  }
  std::string reason;
  if (const auto* expression = first_matched(process.fail_expressions, run)) {
    reason = fmt::format("its output matches '{}'", *expression);
  } else if (process.pass_expressions.empty()) {
    reason = run.status.ok() ? "" : run.status.describe();
  } else if (first_matched(process.pass_expressions, run) == nullptr) {
    reason =
        fmt::format("its output does not match '{}'", join(process.pass_expressions, "' or '"));
  }
  if (!process.will_fail) {
    return reason;
  }
  return reason.empty() ? "it succeeded, but is meant to fail" : "";
}

CaseResult outcome_of(const TestProcess& process, const TestRun& run) {
  if (process.disabled) {
    return {process.name, Status::skipped, "it is disabled"};
  }
  const bool ended_by_itself =
      run.not_started.empty() && !run.status.timed_out && run.status.signal == 0;
  if (ended_by_itself && (process.skip_code == run.status.code ||
                          first_matched(process.skip_expressions, run) != nullptr)) {
    const Strings lines = split(run.output, "\n");
    return {process.name, Status::skipped,
            "it skipped itself" + (lines.empty() ? "" : ": " + lines.back())};
  }
  const std::string reason = why_it_failed(process, run);
  return {process.name, reason.empty() ? Status::passed : Status::failed, reason};
}

}  // namespace

bool SuiteContext::selects(const std::string& name) const {
  bool is_selected = options.only.empty();
  for (const auto& pattern : options.only) {
    if (matches_any({pattern}, name)) {
      matched_patterns.insert(pattern);
      is_selected = true;
    }
  }
  return is_selected;
}

std::string SuiteContext::repeat_command(const std::string& name, const Strings& more) const {
  Strings command = repeat_arguments;
  append(command, {"--verify-only",
                   std::string(before_any(name, "\n")) + (contains(name, "\n") ? "*" : "")});
  append(command, more);
  return "cuda-ci verify " + shell_join(command);
}

Strings recorded_kernels(const fs::path& record) {
  std::set<std::string> kernels;
  for_each_line(text_of(record), [&](std::string_view line) {
    if (!line.empty() && !line.starts_with('{')) {
      kernels.emplace(line);
    }
  });
  return {kernels.begin(), kernels.end()};
}

CaseResult judge(const TestProcess& process, const TestRun& run) {
  CaseResult result = outcome_of(process, run);
  result.seconds = run.seconds;
  result.kernels = recorded_kernels(run.record);
  result.is_fixture = process.is_fixture();
  if (result.status == CaseResult::Status::failed) {
    result.output = run.output;
  }
  return result;
}

ProcessSuite::ProcessSuite(const SuiteContext& context, const std::vector<TestProcess>& all,
                           const std::function<bool(const TestProcess&)>& eligible)
    : m_context(context) {
  std::size_t position = 0;
  m_tests = with_their_fixtures(all, [&](const TestProcess& test) {
    if (!context.selects(test.name) || !eligible(test)) {
      return false;
    }
    // Every shard gets the fixtures that it needs. One that no test needs still runs somewhere.
    const bool taken = context.options.shard.takes(test.is_fixture() ? 0 : position++);
    if (taken && !test.is_fixture()) {
      ++m_size;
    }
    return taken;
  });
  for (auto& test : m_tests) {
    if (test.timeout == 0) {
      test.timeout = context.options.timeout;
    }
  }
}

void ProcessSuite::drop_gpu_tests() {
  const auto needs_no_gpu = [](const TestProcess& test) {
    return test.gpus.count == 0 && !test.is_fixture();
  };
  m_size = static_cast<std::size_t>(std::ranges::count_if(m_tests, needs_no_gpu));
  m_tests = with_their_fixtures(m_tests, needs_no_gpu);
  for (auto& test : m_tests) {
    test.gpus = {0};  // Their fixtures seldom have a label.
  }
}

std::vector<TestProcess> ProcessSuite::processes(std::size_t /*slots*/, std::size_t /*gpus*/,
                                                 const Rerun* rerun) {
  if (rerun == nullptr) {
    std::vector<TestProcess> all = m_tests;
    std::ranges::stable_partition(
        all, [&](const TestProcess& test) { return m_context.urgent_tests.contains(test.name); });
    return all;
  }
  const auto is_taken = [&](const TestProcess& test) {
    return !test.is_fixture() && rerun->takes(test.name);
  };
  std::vector<TestProcess> chosen = with_their_fixtures(m_tests, is_taken);
  for (auto& test : chosen) {
    const Strings prefix = is_taken(test) ? rerun->prefix(test.name) : Strings();
    test.command.insert(test.command.begin(), prefix.begin(), prefix.end());
    if (is_taken(test)) {
      test.timeout = rerun->timeout(test.timeout);
    }
  }
  return chosen;
}

std::vector<CaseResult> ProcessSuite::results(const TestProcess& process, const TestRun& run) {
  CaseResult result = judge(process, run);
  if (result.status == CaseResult::Status::failed) {
    result.repeat = m_context.repeat_command(process.name);
  }
  return {result};
}

const std::vector<SuiteKind>& all_suites() {
  static const std::vector<SuiteKind> suites{
      ctest_suite(), pytest_suite(), bazel_suite(), command_suite(), {"none"},
  };
  return suites;
}

}  // namespace cudaci
