#include "verify/sanitizer/sanitizer.hpp"

#include "base/os/pattern.hpp"
#include "base/text/units.hpp"
#include "project/project_files.hpp"
#include "verify/sanitizer/sanitizer_command.hpp"
#include "verify/suites/suite_check.hpp"

namespace cudaci {
namespace {

constexpr double k_usual_slowdown = 10;

/// Runs suites under one tool, and sums up what it found.
class Sanitizer {
 public:
  Sanitizer(const SanitizerOptions& options, const SanitizerCommand& command,
            const SuiteContext& context)
      : m_options(options), m_command(command), m_context(context), m_name(name_of(options.tool)) {}

  void run(const FinishedSuite& finished) {
    choose_tests(finished.cases);
    Strings arguments = m_options.args;
    if (!m_options.suppressions.empty()) {
      append(arguments, {"--suppressions", m_context.build.project / m_options.suppressions});
    }
    std::set<std::string> wrapped;
    const Rerun rerun{[&](const std::string& name) { return m_launched_before.contains(name); },
                      [&](const std::string& name) {
                        return m_command.prefix(*wrapped.insert(name).first, arguments);
                      },
                      [&](double usual) {
                        return m_options.timeout > 0 ? m_options.timeout : usual * k_usual_slowdown;
                      }};
    const FileLockPool pool = m_context.pool();
    run_on_gpus(finished.suite->processes(pool.slot_count(), pool.gpu_count(), &rerun), pool,
                m_command.environment(), [&](const TestProcess& process, const TestRun& run) {
                  const std::vector<CaseResult> results = finished.suite->results(process, run);
                  if (wrapped.contains(process.name)) {
                    take(process, run, results);
                  }
                  return std::ranges::find(results, Status::failed, &CaseResult::status) ==
                         results.end();
                });
  }

  Check finish(const fs::path& log_folder) {
    for (const auto& finding : m_findings) {
      describe(finding);
    }
    append(m_details, m_not_covered);
    Check check = judge(log_folder).with_cases(m_cases).with_details(m_details);
    check.annotations = m_annotations;
    return check;
  }

 private:
  Check judge(const fs::path& log_folder) const {
    const std::size_t clean = count_cases(m_cases, Status::passed);
    const std::size_t failed = count_cases(m_cases, Status::failed);
    std::string summary = fmt::format("{} clean, {} failed, {} unchecked", clean, failed,
                                      count_cases(m_cases, Status::skipped));
    if (!m_not_covered.empty()) {
      summary += fmt::format(", {} not covered", m_not_covered.size());
    }
    const std::string logs = "the raw logs are in " + log_folder.string();
    if (failed > 0) {
      return Check::failed(
          m_name, Cause::other, summary,
          logs + (m_annotations.empty() ? "; compile with -lineinfo to see files and lines" : ""));
    }
    if (const auto unchecked = std::ranges::find(m_cases, Status::skipped, &CaseResult::status);
        unchecked != m_cases.end()) {
      return Check::beyond_runner(m_name, Cause::other, summary + ": " + unchecked->message, logs);
    }
    if (clean == 0) {
      return Check::not_verified(m_name, Cause::other,
                                 "no test that passed and calls CUDA is left for it");
    }
    return Check::passed(m_name, {.tests = clean}, summary);
  }

  void leave_out(const std::string& test, const std::string& reason) {
    m_not_covered.push_back(fmt::format("not covered: {} ({})", before_any(test, "\n"), reason));
  }

  /// Also those with no recorded launch: the recorder may be off in them, or miss a launch.
  void choose_tests(const std::vector<CaseResult>& cases) {
    m_launched_before.clear();
    for (const auto& result : cases) {
      if (result.is_fixture) {
        leave_out(result.name, "it is a fixture");
      } else if (result.status != Status::passed) {
        leave_out(result.name, result.status == Status::failed ? "it failed" : "it was skipped");
      } else if ((!m_options.only.empty() && !matches_any(m_options.only, result.name)) ||
                 matches_any(m_options.except, result.name)) {
        leave_out(result.name, "`only` or `except` leaves it out");
      } else {
        m_launched_before[result.name] = !result.kernels.empty();
      }
    }
  }

  /// Names the innermost place that is in the project, and not in a header of the toolkit.
  void describe(const SanitizerFinding& finding) {
    const auto own = std::ranges::find_if(finding.places, [](const DevicePlace& place) {
      return place.line > 0 && !contains(place.file.native(), "/include/");
    });
    DevicePlace shown = finding.places.empty() ? DevicePlace() : finding.places[0];
    if (own != finding.places.end()) {
      shown = *own;
    }
    fs::path file;
    for (const auto& place : finding.places) {
      if (place.line > 0) {
        file = find_source(place.file, {m_context.project, m_context.source_root},
                           m_context.source_root);
      }
      if (!file.empty()) {
        shown = {place.function, file.lexically_relative(m_context.source_root), place.line};
        break;
      }
    }
    const std::string message =
        finding.headline + (shown.function.empty() ? "" : " in " + shown.function);
    m_details.push_back(
        fmt::format("{}{} ({} time{})", message,
                    shown.line > 0 ? fmt::format(" at {}:{}", shown.file.string(), shown.line) : "",
                    finding.count, finding.count == 1 ? "" : "s"));
    if (!file.empty()) {
      m_annotations.push_back(
          {.is_error = true, .file = file, .line = shown.line, .message = m_name + ": " + message});
    }
  }

  /// Why the runs prove nothing; empty if they do.
  static std::string doubt_about(const SanitizerRuns& runs) {
    if (!runs.log.tool_error.empty()) {
      return runs.log.tool_error;
    }
    return runs.witnessed == 0 || runs.witnessed < runs.started
               ? "the sanitizer did not run the program"
               : "";
  }

  void take(const TestProcess& process, const TestRun& run,
            const std::vector<CaseResult>& results) {
    const SanitizerRuns runs = m_command.collect(process.name);
    const SanitizerLog& log = runs.log;
    const bool is_one_test = results.size() == 1;
    CaseResult whole(is_one_test ? results[0].name : process.name, Status::failed);
    whole.seconds = run.seconds;
    const std::string doubt = run.status.timed_out ? "" : doubt_about(runs);
    const bool is_complete = runs.started > 0 && log.finished_runs >= runs.started;
    const auto failure = std::ranges::find(results, Status::failed, &CaseResult::status);
    if (!log.findings.empty() || (log.reported > 0 && log.tool_error.empty())) {
      whole.message = log.findings.empty() ? fmt::format("{} errors", log.reported.value_or(0))
                                           : log.findings[0].headline;
      for (const auto& finding : log.findings) {
        add_finding(m_findings, finding);
        if (whole.output.size() < 4 * k_kib) {
          whole.output += finding.text + "\n";
        }
      }
    } else if (!doubt.empty()) {
      whole.status = Status::skipped;
      whole.message = doubt;
    } else if (is_complete && !log.reported) {
      // The tool does not pass on the exit status of such a program, so `failure` means nothing.
      return take_without_cuda(results);
    } else if (failure != results.end()) {
      whole.message = "under the sanitizer: " + failure->message;
      whole.output = failure->output;
    } else if (!is_complete || results.empty()) {
      whole.status = Status::skipped;
      whole.message = "the sanitizer's log has no summary line";
    } else {
      return take_clean(results);
    }
    if (whole.status == Status::failed) {
      whole.repeat =
          m_context.repeat_command(is_one_test ? whole.name : "*", {"--verify-sanitizers", m_name});
    }
    add(whole);
  }

  void take_without_cuda(const std::vector<CaseResult>& results) {
    for (const auto& result : results) {
      if (m_launched_before[result.name]) {
        add({result.name, Status::skipped,
             "it launches kernels, but the sanitizer saw no call of CUDA"});
      } else {
        leave_out(result.name, "it made no call of CUDA");
      }
    }
  }

  void take_clean(const std::vector<CaseResult>& results) {
    for (const auto& result : results) {
      CaseResult clean(
          result.name, result.status,
          result.status == Status::passed ? "" : "the test skipped itself under the sanitizer");
      clean.seconds = result.seconds;
      add(clean);
    }
  }

  void add(const CaseResult& result) {
    m_cases.push_back(result);
    show_progress(m_cases.size(), result);
  }

  const SanitizerOptions& m_options;
  const SanitizerCommand& m_command;
  const SuiteContext& m_context;
  std::string m_name;
  std::vector<CaseResult> m_cases;
  Strings m_details;
  Annotations m_annotations;
  /// The current suite's tests to run, and whether each had a launch recorded.
  std::map<std::string, bool> m_launched_before;
  std::vector<SanitizerFinding> m_findings;
  Strings m_not_covered;
};

}  // namespace

Check check_with_sanitizer(const SanitizerOptions& settings, const fs::path& program,
                           const std::vector<FinishedSuite>& suites, const SuiteContext& context,
                           const fs::path& log_folder) {
  const SanitizerCommand command(settings, program, context.environment, log_folder);
  if (const std::string problem = command.miss_of_canary(context.pool()); !problem.empty()) {
    return Check::beyond_runner(name_of(settings.tool), Cause::other, problem,
                                "its log is in " + log_folder.string());
  }
  Sanitizer sanitizer(settings, command, context);
  for (const auto& suite : suites) {
    sanitizer.run(suite);
  }
  return sanitizer.finish(log_folder);
}

}  // namespace cudaci
