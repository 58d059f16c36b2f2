#include <tuple>

#include "base/os/embedded.hpp"
#include "base/text/units.hpp"
#include "project/project_files.hpp"
#include "verify/suites/suite.hpp"

CUDA_CI_EMBED_FILE(cuda_ci_pytest_plugin, CUDA_CI_EMBEDDED_FILE)
namespace cudaci {
namespace {

using Status = CaseResult::Status;
constexpr int k_pytest_found_no_tests = 5;

struct CollectedTest {
  std::string id;
  GpuNeed gpus;
};

void apply_phase(CaseResult& result, const Json& phase) {
  const std::string outcome = text_member(phase, "outcome");
  result.seconds +=
      member(phase, "seconds").is_number() ? member(phase, "seconds").get<double>() : 0;
  if (!result.output.empty()) {
    return;  // The first failure stands.
  }
  if (outcome == "failed") {
    result.status = Status::failed;
    result.output = text_member(phase, "message") + "\n";
    const std::string_view error = trim(before_any(after(result.output, "\nE "), "\n"));
    result.message =
        error.empty() ? "it failed in its " + text_member(phase, "phase") : std::string(error);
  } else if (outcome == "skipped" || text_member(phase, "phase") == "call") {
    result.status = outcome == "skipped" ? Status::skipped : Status::passed;
    result.message = outcome == "skipped" ? text_member(phase, "message") : "";
  }
}

/// Splits the tests between a few processes, a file at a time. Each process holds one lease.
class PytestSuite : public Suite {
 public:
  explicit PytestSuite(const SuiteContext& context)
      : m_context(context), m_python(context.python.interpreter()) {
    write_file(m_scratch.path() / "cuda_ci_pytest.py", cuda_ci_pytest_plugin());
    collect(context.has_gpu);
  }

  std::optional<std::size_t> size() const override {
    return m_may_hide_tests && m_tests.empty() ? std::nullopt : std::optional(m_tests.size());
  }

  void drop_gpu_tests() override {
    std::erase_if(m_tests, [](const CollectedTest& test) { return test.gpus.count > 0; });
    m_skipped_modules.clear();
    m_may_hide_tests = false;
    // A module that imports only with a GPU must not fail the process of the others.
    m_only_own_files = true;
  }

  std::vector<TestProcess> processes(std::size_t slots, std::size_t /*gpus*/,
                                     const Rerun* rerun) override {
    std::map<std::string, std::size_t> file_numbers;
    std::map<std::tuple<unsigned, bool, std::size_t>, Strings> groups;
    for (const auto& test : m_tests) {
      if (rerun != nullptr && !rerun->takes(test.id)) {
        continue;
      }
      const std::size_t file =
          file_numbers.try_emplace(test.id.substr(0, test.id.find("::")), file_numbers.size())
              .first->second;
      groups[{test.gpus.count, test.gpus.whole,
              test.gpus.whole ? 0 : file % std::min<std::size_t>(slots, usable_cores())}]
          .push_back(test.id);
    }
    std::vector<TestProcess> all;
    for (const auto& [key, ids] : groups) {
      const std::string name = fmt::format("pytest process {}", m_selections.size() + 1);
      const fs::path selection = m_scratch.path() / std::to_string(m_selections.size());
      write_file(selection, to_text(m_selections[name] = ids));
      TestProcess process{name,
                          rerun != nullptr ? rerun->prefix(name) : Strings(),
                          m_context.build.project,
                          variables(),
                          {std::get<0>(key), std::get<1>(key)}};
      append(process.command, command());
      process.env["CUDA_CI_PYTEST_SELECTION"] = selection;
      process.env["CUDA_CI_PYTEST_ONLY_SELECTED_FILES"] = m_only_own_files ? "1" : "";
      // The plug-in limits each test. A sanitizer slows them down, and brings a limit of its own.
      process.timeout = m_context.options.timeout * static_cast<double>(ids.size() + 1);
      process.env["CUDA_CI_PYTEST_TIMEOUT"] =
          std::to_string(rerun != nullptr ? 1e6 : m_context.options.timeout);
      all.push_back(process);
    }
    return all;
  }

  std::vector<CaseResult> results(const TestProcess& process, const TestRun& run) override {
    const std::string ending = judge(process, run).message;
    std::map<std::string, CaseResult> by_id;
    for (const auto& id : m_selections.at(process.name)) {
      by_id[id] = {id, Status::failed, "it did not run, since pytest ended early: " + ending};
    }
    CaseResult* current = nullptr;
    for_each_line(text_of(run.record), [&](std::string_view line) {
      const Json event = line.starts_with('{') ? parse_json_object(line) : Json();
      if (const auto started = by_id.find(text_member(event, "started")); started != by_id.end()) {
        current = &started->second;
        current->message = contains(run.output, "Timeout (")
                               ? "timeout after " + format_duration(m_context.options.timeout)
                               : "pytest ended in this test: " + ending;
      } else if (current != nullptr && event.contains("phase")) {
        apply_phase(*current, event);
      } else if (current != nullptr && event.is_null()) {
        add_once(current->kernels, std::string(line));
      }
    });
    std::vector<CaseResult> cases = std::exchange(m_skipped_modules, {});
    bool any_failed = false;
    for (auto& [id, result] : by_id) {
      if (result.status == Status::failed) {
        if (result.output.empty() && (&result == current || (current == nullptr && !any_failed))) {
          result.output = run.output;
        }
        result.repeat = m_context.repeat_command(id);
        any_failed = true;
      }
      cases.push_back(result);
    }
    if (!ending.empty() && !any_failed) {
      cases.push_back(
          {process.name, Status::failed, ending, run.output, m_context.repeat_command("*")});
    }
    return cases;
  }

 private:
  /// The project's folder stays off sys.path, so that tests import what was installed.
  Strings command() const {
    Strings words{m_python,
                  "-c",
                  "import sys; sys.path.remove('') if '' in sys.path else 0; import pytest; "
                  "sys.exit(pytest.main())",
                  "-p",
                  "cuda_ci_pytest",
                  "-p",
                  "no:cacheprovider",
                  "-q"};
    append(words, m_context.options.args);
    return words;
  }

  Variables variables() const {
    const std::string inherited = m_context.environment.get("PYTHONPATH");
    return {{"PYTHONPATH", m_scratch.path().string() + (inherited.empty() ? "" : ":" + inherited)}};
  }

  /// Without a GPU, a module that fails or skips on import is not held against the suite.
  void collect(bool has_gpu) {
    const fs::path record = m_scratch.path() / "collected";
    Command listing{command(),
                    m_context.environment.with(variables()).with({{k_record_variable, record}}),
                    m_context.build.project, m_context.options.timeout};
    listing.arguments.emplace_back("--collect-only");
    const CapturedOutput output = capture(listing);
    if (contains(output.err, "No module named 'pytest'")) {
      throw unavailable(m_python.string() + " has no pytest",
                        "install it there, or set verify.tests");
    }
    std::size_t position = 0;
    for_each_line(text_of(record), [&](std::string_view line) {
      const Json event = parse_json_object(line);
      const std::string id = text_member(event, "collected");
      if (event.contains("module")) {
        m_skipped_modules.push_back(
            {text_member(event, "module"), Status::skipped, text_member(event, "message")});
      }
      if (!id.empty() && m_context.selects(id) && m_context.options.shard.takes(position++)) {
        const auto count = static_cast<unsigned>(size_member(event, "gpus"));
        m_tests.push_back(
            {id, member(event, "gpus").is_null() ? GpuNeed() : GpuNeed{count, count > 0}});
      }
    });
    const bool broken = !output.status.ok() && output.status.code != k_pytest_found_no_tests;
    m_may_hide_tests = !has_gpu && (broken || !m_skipped_modules.empty());
    if (broken && has_gpu) {
      throw failure(
          fmt::format("pytest cannot collect the tests ({}):\n{}{}", output.status.describe(),
                      output.out.substr(output.out.size() -
                                        std::min<std::size_t>(output.out.size(), 8 * k_kib)),
                      output.err));
    }
  }

  const SuiteContext& m_context;
  fs::path m_python;
  TemporaryFolder m_scratch;
  std::vector<CollectedTest> m_tests;
  std::vector<CaseResult> m_skipped_modules;
  /// By the process's name.
  std::map<std::string, Strings> m_selections;
  bool m_may_hide_tests = false;
  bool m_only_own_files = false;
};

bool has_python_tests(const Products& build) {
  const fs::path& project = build.project;
  return std::ranges::any_of(project_files(project, {project / "build"}), [](const fs::path& file) {
    return file.extension() == ".py" &&
           (file.stem().native().starts_with("test_") || file.stem().native().ends_with("_test"));
  });
}

}  // namespace

SuiteKind pytest_suite() { return {"pytest", make_suite<PytestSuite>, false, has_python_tests}; }

}  // namespace cudaci
