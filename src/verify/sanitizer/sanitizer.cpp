#include "verify/sanitizer/sanitizer.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/pattern.hpp"
#include "base/text/units.hpp"
#include "gpu/devices.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

using Status = CaseResult::Status;
constexpr double k_usual_slowdown = 10;
/// Leaves a file once the program has ended, since the tool can report no errors without having
/// run it.
constexpr const char* k_witness = R"("$@"; status=$?; : >"$0"; exit $status)";

class Sanitizer {
 public:
  Sanitizer(const SanitizerOptions& settings, fs::path program, const SuiteContext& context,
            const GpuPool& pool, fs::path log_folder)
      : m_options(settings),
        m_program(std::move(program)),
        m_context(context),
        m_pool(pool),
        m_folder(std::move(log_folder)),
        m_check{m_tool},
        // Its default, TCP ports, would collide between parallel tests.
        m_environment(
            context.environment.with({{"NV_COMPUTE_SANITIZER_LOCAL_CONNECTION_OVERRIDE", "uds"}})) {
    m_environment.unset("CUDA_INJECTION64_PATH");
    make_folders(m_folder);
  }

  /// Why the tool cannot be trusted on this runner; empty if it can.
  std::string canary_problem() {
    const Variables headlines{{"memcheck", "Invalid __global__ write"},
                              {"racecheck", "Race reported"},
                              {"initcheck", "Uninitialized __global__"},
                              {"synccheck", "Barrier error"}};
    TestProcess canary{
        .name = "canary", .command = prefix("canary", false), .timeout = m_context.options.timeout};
    append(canary.command, {own_executable(), k_gpu_command, "launch", m_tool});
    std::string said;
    run_on_gpus({canary}, m_pool, m_environment,
                [&](const TestProcess& /*process*/, const TestRun& run) {
                  return (said = run.not_started + run.output).empty();
                });
    const SanitizerLog log = SanitizerLog::read(log_of("canary"));
    const std::string tool_error =
        log.tool_error.empty() ? SanitizerLog::parse(said).tool_error : log.tool_error;
    if (!tool_error.empty()) {
      return "compute-sanitizer refuses to check here: " + tool_error;
    }
    const bool caught = std::ranges::any_of(log.findings, [&](const auto& finding) {
      return contains(finding.headline, headlines.at(m_tool));
    });
    return caught && log.reported > 0 ? ""
                                      : "compute-sanitizer did not catch a known fault on this "
                                        "runner, so its silence would prove nothing";
  }

  void run(const FinishedSuite& finished) {
    std::set<std::string> names;
    for (const auto& result : finished.cases) {
      const bool wanted = (m_options.only.empty() || matches_any(m_options.only, result.name)) &&
                          !matches_any(m_options.except, result.name);
      if (wanted && result.status == Status::passed && !result.kernels.empty()) {
        names.insert(result.name);
      }
    }
    std::set<std::string> wrapped;
    const Rerun rerun{
        [&](const std::string& name) { return names.contains(name); },
        [&](const std::string& name) { return prefix(*wrapped.insert(name).first, true); }};
    std::vector<TestProcess> processes =
        finished.suite->processes(m_pool.slot_count(), m_pool.gpu_count(), &rerun);
    for (auto& process : processes) {
      process.timeout =
          m_options.timeout > 0 ? m_options.timeout : process.timeout * k_usual_slowdown;
    }
    run_on_gpus(
        processes, m_pool, m_environment, [&](const TestProcess& process, const TestRun& run) {
          const std::vector<CaseResult> results = finished.suite->results(process, run);
          if (wrapped.contains(process.name)) {
            take(process, run, results);
          }
          return std::ranges::find(results, Status::failed, &CaseResult::status) == results.end();
        });
  }

  Check finish() {
    const Paths folders{m_context.project, m_context.source_root};
    for (const auto& finding : m_findings) {
      const fs::path file =
          finding.line > 0 ? find_source(finding.file, folders, m_context.source_root) : fs::path();
      const std::string place =
          finding.line > 0
              ? fmt::format(
                    " at {}:{}",
                    (file.empty() ? finding.file : file.lexically_relative(folders[1])).string(),
                    finding.line)
              : "";
      const std::string message =
          finding.headline + (finding.function.empty() ? "" : " in " + finding.function);
      m_check.details.push_back(fmt::format("{}{} ({} time{})", message, place, finding.count,
                                            finding.count == 1 ? "" : "s"));
      if (!file.empty()) {
        m_check.annotations.push_back({true, file, finding.line, m_tool + ": " + message});
      }
    }
    const std::size_t failed = m_check.count(Status::failed);
    m_check.summary =
        fmt::format("{} clean, {} failed, {} unchecked", m_check.count(Status::passed), failed,
                    m_check.count(Status::skipped));
    if (failed > 0) {
      m_check.verdict = Verdict::failed;
      m_check.hint = fmt::format(
          "the raw logs are in {}{}", m_folder.string(),
          m_check.annotations.empty() ? "; compile with -lineinfo to see files and lines" : "");
    } else if (m_check.count(Status::skipped) > 0) {
      m_check.verdict = Verdict::not_verified;
      m_check.runner_cannot = true;
      m_check.summary +=
          ": " + std::ranges::find(m_check.cases, Status::skipped, &CaseResult::status)->message;
    } else if (m_check.cases.empty()) {
      m_check.verdict = Verdict::not_verified;
      m_check.summary = "no test that passed and launched a kernel is left for it";
    }
    return m_check;
  }

 private:
  fs::path log_of(const std::string& name) const {
    std::string plain = name.substr(0, 60);
    std::ranges::replace_if(plain, [](char c) { return !is_identifier_char(c); }, '_');
    return m_folder /
           fmt::format("{}-{}-{}.log", m_tool, plain, short_fingerprint({name}).substr(0, 6));
  }

  Strings prefix(const std::string& name, bool with_users_arguments) const {
    Strings words{m_program,
                  "--tool",
                  m_tool,
                  "--target-processes",
                  "all",
                  "--log-file",
                  replace_all(log_of(name).native(), "%", "%%")};
    // Without padding, an overrun into the next buffer goes unseen.
    if (m_options.tool == SanitizerTool::memcheck && !has(m_options.args, "--padding")) {
      append(words, {"--padding", "512"});
    }
    // From 2025.1 it prints base names unless told otherwise, and before that it has no such flag.
    if (m_knows_strip_paths) {
      append(words, {"--strip-paths", "no"});
    }
    if (with_users_arguments) {
      if (!m_options.suppressions.empty()) {
        append(words, {"--suppressions", m_context.build.project / m_options.suppressions});
      }
      append(words, m_options.args);
    }
    append(words, {"/bin/sh", "-c", k_witness, log_of(name).string() + ".ran"});
    return words;
  }

  void take(const TestProcess& process, const TestRun& run,
            const std::vector<CaseResult>& results) {
    const SanitizerLog log = SanitizerLog::read(log_of(process.name));
    const bool ran = fs::remove(log_of(process.name).string() + ".ran");
    const auto failure = std::ranges::find(results, Status::failed, &CaseResult::status);
    const std::string test = results.size() == 1 ? results[0].name : "*";
    CaseResult result{.name = results.size() == 1 ? test : process.name,
                      .status = Status::failed,
                      .seconds = run.seconds};
    if (!log.findings.empty() || (log.reported > 0 && log.tool_error.empty())) {
      result.message = log.findings.empty() ? fmt::format("{} errors", log.reported.value_or(0))
                                            : log.findings[0].headline;
      for (const auto& finding : log.findings) {
        add_finding(m_findings, finding);
        if (result.output.size() < 4 * k_kib) {
          result.output += finding.text + "\n";
        }
      }
    } else if (!run.status.timed_out && (!log.tool_error.empty() || !ran)) {
      result.status = Status::skipped;
      result.message =
          log.tool_error.empty() ? "the sanitizer did not run the program" : log.tool_error;
    } else if (failure != results.end()) {
      result.message = "under the sanitizer: " + failure->message;
      result.output = failure->output;
    } else {
      const bool is_proof = log.reported && std::ranges::find(results, Status::passed,
                                                              &CaseResult::status) != results.end();
      result.status = is_proof ? Status::passed : Status::skipped;
      if (!is_proof) {
        result.message = log.reported ? "the test skipped itself under the sanitizer"
                                      : "the sanitizer's log has no summary line";
      }
    }
    if (result.status == Status::failed) {
      result.repeat = m_context.repeat_command(test, {"--verify-sanitizers", m_tool});
    }
    m_check.cases.push_back(result);
    show_progress(m_check.cases.size(), result);
  }

  const SanitizerOptions& m_options;
  std::string m_tool = name_of(m_options.tool);
  fs::path m_program;
  const SuiteContext& m_context;
  const GpuPool& m_pool;
  fs::path m_folder;
  Check m_check;
  Environment m_environment;
  bool m_knows_strip_paths =
      contains(capture({{m_program, "--help"}, m_environment}).out, "--strip-paths");
  std::vector<SanitizerFinding> m_findings;
};

}  // namespace

Check check_with_sanitizer(const SanitizerOptions& settings, const fs::path& program,
                           const std::vector<FinishedSuite>& suites, const SuiteContext& context,
                           const GpuPool& pool, const fs::path& log_folder) {
  Sanitizer sanitizer(settings, program, context, pool, log_folder);
  if (const std::string problem = sanitizer.canary_problem(); !problem.empty()) {
    return Check::beyond_runner(name_of(settings.tool), problem,
                                "its log is in " + log_folder.string());
  }
  for (const auto& suite : suites) {
    sanitizer.run(suite);
  }
  return sanitizer.finish();
}

}  // namespace cudaci
