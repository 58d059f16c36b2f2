#include "verify/verify.hpp"

#include <fmt/format.h>

#include "build/folder_lock.hpp"
#include "build/project_files.hpp"
#include "util/log.hpp"
#include "verify/architecture_check.hpp"
#include "verify/binary_checks.hpp"
#include "verify/import_check.hpp"
#include "verify/kernels/kernel_suite.hpp"
#include "verify/sanitizer.hpp"
#include "verify/suite_check.hpp"
namespace cudaci {
namespace {

constexpr const char* k_not_run = "not run, since this runner cannot";

Environment test_environment(const Plan& plan, const Setup& setup, const BuildOutput& build) {
  Exports exports = setup.exports;
  // The run paths in a bundle's binaries name the folders of the machine that built them.
  for (const auto& binary : build.from_bundle ? build.binaries : Paths()) {
    if (contains(binary.filename().native(), ".so")) {
      exports.prepend("LD_LIBRARY_PATH", binary.parent_path());
    }
  }
  exports.set(k_build_folder_variable, build.folder);
  return exports.environment().with(plan.settings.verify.env);
}

bool has_python_tests(const fs::path& project) {
  return std::ranges::any_of(project_files(project, {project / "build"}), [](const fs::path& file) {
    return file.extension() == ".py" &&
           (file.stem().native().starts_with("test_") || file.stem().native().ends_with("_test"));
  });
}

std::string suite_kind(const SuiteContext& context) {
  if (!context.settings().suite.empty()) {
    return context.settings().suite;
  }
  const BuildOutput& build = context.build;
  if (build.system == "pip") {
    return has_python_tests(build.project) ? "pytest" : "none";
  }
  if (build.system == "bazel") {
    return build.from_bundle ? "none" : "bazel";
  }
  return build.system == "cmake" ? "ctest" : "none";
}

class Verifier {
 public:
  Verifier(const Plan& plan, Supply& supply, const Setup& setup, const BuildOutput& build,
           Verification& verification)
      : m_supply(supply),
        m_context{plan, setup.toolchain, build, test_environment(plan, setup, build)},
        m_settings(plan.settings.verify),
        m_result(verification),
        m_baseline(m_settings.baseline),
        m_folder(build.folder / "cuda-ci-checks") {}

  void run() {
    remove_tree(m_folder);
    m_built = check_binaries(m_context, [&] { return cuobjdump(); }, m_baseline, m_result);
    if (!m_context.plan.settings.build.import.empty()) {
      add(check_imports(m_context.plan, m_context.toolchain.root, m_context.environment));
    }
    const bool can_run = m_settings.gpu != "off" && check_gpus();
    if (!m_settings.kernels.empty()) {
      m_kernels.emplace(m_context, cuobjdump(), m_result.gpus.gpus, m_baseline,
                        m_folder / "kernels");
    }
    if (can_run) {
      list_tests(true);
      run_on_gpu();
    } else {
      // There, a program that links the driver starts only with its stub.
      m_context.environment = launcher::with_driver_stubs(m_context.environment);
      list_tests(false);
      run_without_gpu();
      tell_what_is_not_run();
    }
    check_selection(can_run);
    check_jit_evidence();
    if (!m_settings.save_baseline.empty()) {
      m_baseline.save(m_settings.save_baseline);
    }
  }

 private:
  void add(Check check) { m_result.checks.push_back(std::move(check)); }
  fs::path tool(const char* component) {
    return m_supply.tool_root(m_context.toolchain, component);
  }
  Cuobjdump cuobjdump() { return {tool("cuobjdump") / "bin/cuobjdump", m_context.environment}; }
  bool has_kernel_checks() const { return m_kernels && m_kernels->size() > 0; }

  bool check_gpus() {
    m_result.gpus = m_context.plan.machine.working_gpus();
    const auto missing = missing_gpu(m_context.plan.machine);
    add(missing
            ? *missing
            : check_gpu_fit(m_built, m_result.gpus, Version::of(m_context.toolchain.cuda_version)));
    return m_result.checks.back().verdict == Verdict::passed;
  }

  void list_tests(bool can_run) {
    const std::string kind = suite_kind(m_context);
    const bool asked_for = !m_settings.suite.empty() && m_settings.gpu != "off";
    // A runner that only builds need not have pytest, or be able to list what needs a GPU.
    const bool must_list = can_run || asked_for || (kind == "ctest" && m_settings.gpu != "off");
    try {
      if (kind == "ctest") {
        m_tests = make_ctest_suite(m_context);
      }
      if (kind == "commands") {
        m_tests = make_command_suite(m_context);
      }
      if (kind == "pytest") {
        m_tests = make_pytest_suite(m_context, can_run);
      }
      if (kind == "bazel") {
        m_tests = make_bazel_suite(m_context, m_result.gpus.uuids());
      }
    } catch (const Error& problem) {
      if (!must_list) {
        m_result.tests_not_run.reset();
        return log::info("The tests are not listed: {}", problem.what());
      }
      if (problem.code() != ExitCode::failed) {
        throw;
      }
      add(Check::failed("tests", problem.what(), problem.hint()));
    }
    if (!m_tests || m_tests->size() != 0) {
      return;
    }
    m_tests.reset();
    const bool only_kernels_are_wanted =
        has_kernel_checks() && (!m_settings.only.empty() || m_settings.shard.count > 1);
    if (asked_for && !only_kernels_are_wanted) {
      add(Check::failed("tests", fmt::format("the {} suite has no test to run", kind),
                        "check that the tests are built, and the filters, labels and shard"));
    }
  }

  /// A typo in `verify.only` or `verify.labels` must not pass as a run of no tests.
  void check_selection(bool can_run) {
    Strings unmatched = m_settings.only;
    std::erase_if(unmatched, [&](const auto& pattern) {
      return m_context.matched_patterns.contains(pattern);
    });
    // Without a GPU, some of pytest's modules may not even import.
    const bool is_list_whole = can_run || m_settings.gpu == "off" ||
                               !is_one_of(suite_kind(m_context), {"pytest", "bazel"});
    if (!unmatched.empty() && is_list_whole) {
      add(Check::failed("selection",
                        fmt::format("'{}' of verify.only matches no test or kernel check",
                                    join(unmatched, "', '")),
                        "give whole names, in which * matches anything"));
    } else if (!m_context.unmatched_labels.empty()) {
      add(Check::failed("selection",
                        fmt::format("no test has the label '{}' of verify.labels",
                                    join(m_context.unmatched_labels, "', '")),
                        "`ctest --print-labels` lists them"));
    }
  }

  /// `build.jit` excuses a build without kernels, but not a run with nothing to show.
  void check_jit_evidence() {
    const bool has_evidence = !m_context.build.wheels.empty() ||
                              std::ranges::any_of(m_result.checks, [](const Check& check) {
                                return !is_one_of(check.name, {"build", "provenance"});
                              });
    if (m_settings.gpu == "off" && !has_evidence) {
      add({"tests", Verdict::not_verified, "nothing was built, imported or run",
           "set build.import, or mark the tests that need no GPU with `gpus: 0`"});
    }
  }

  void run_without_gpu() {
    if (!m_tests) {
      return;
    }
    const auto listed = m_tests->size();
    m_tests->drop_gpu_tests();
    const std::size_t runnable = m_tests->size().value_or(0);
    const auto left = listed ? std::optional(*listed - runnable) : std::nullopt;
    m_result.tests_not_run = left;
    const bool runner_falls_short = left != 0 && m_settings.gpu != "off";
    if (runnable == 0) {
      if (runner_falls_short) {
        add(Check::beyond_runner(
            "tests", left ? fmt::format("{} listed, and {}", *left, k_not_run) : k_not_run));
      }
      return;
    }
    Check check = run_suite("tests", *m_tests, false, GpuPool(), m_context.environment);
    if (left != 0) {
      check.summary += fmt::format("; {} more need a GPU, and did not run", left.value_or(0));
    }
    if (runner_falls_short && check.verdict != Verdict::failed) {
      check.verdict = Verdict::not_verified;
      check.runner_cannot = true;
    }
    add(check);
  }

  void tell_what_is_not_run() {
    if (m_kernels) {
      const std::string done =
          fmt::format("{} launches compiled, their arguments checked and their references run",
                      m_kernels->size().value_or(0));
      Check check =
          m_settings.gpu == "off"
              ? Check{.name = "kernels", .summary = done}
              : Check::beyond_runner("kernels", done + "; the comparison is " + k_not_run);
      check.cases = m_kernels->weak_checks();
      if (!check.cases.empty()) {
        check = {check.name, Verdict::failed, check.cases[0].message, "", false, {}, check.cases};
      }
      check.details = m_kernels->notes();
      add(check);
    }
    for (const auto& sanitizer :
         m_settings.gpu == "off" ? std::vector<SanitizerSettings>() : m_settings.sanitizers) {
      add(Check::beyond_runner(sanitizer.tool, k_not_run));
    }
  }

  void run_on_gpu() {
    const GpuPool pool(m_settings.lease_dir, m_result.gpus.uuids(), m_settings.slots);
    std::vector<FinishedSuite> finished;
    std::string recorder_problem;
    if (m_tests) {
      const LaunchRecorder recorder([&] { return tool("cupti"); }, pool, m_context.environment);
      recorder_problem = recorder.problem();
      add(run_suite("tests", *m_tests, !m_settings.suite.empty(), pool,
                    m_context.environment.with(recorder.variables())));
      finished.push_back({m_tests.get(), m_result.checks.back().cases});
    }
    if (m_kernels) {
      Check check = has_kernel_checks()
                        ? run_suite("kernels", *m_kernels, true, pool, m_context.environment)
                        : Check{.name = "kernels", .summary = "every check is left out"};
      check.details = m_kernels->notes();
      finished.push_back({&*m_kernels, check.cases});
      if (has_kernel_checks() || !check.details.empty()) {
        add(check);
      }
    }
    add(check_launches(m_result.checks, m_built, m_settings.min_coverage, recorder_problem,
                       m_result.coverage));
    for (const auto& sanitizer : m_settings.sanitizers) {
      log::info("Running {}", sanitizer.tool);
      add(check_with_sanitizer(sanitizer, tool("sanitizer") / "bin/compute-sanitizer", finished,
                               m_context, pool, m_folder / "sanitizer"));
    }
  }

  Supply& m_supply;
  SuiteContext m_context;
  const VerifySettings& m_settings;
  Verification& m_result;
  Baseline m_baseline;
  fs::path m_folder;
  std::vector<DeviceCode> m_built;
  std::unique_ptr<Suite> m_tests;
  std::optional<KernelSuite> m_kernels;
};

}  // namespace

std::optional<Check> missing_gpu(const Machine& machine) {
  const GpuSurvey& survey = machine.working_gpus();
  if (!survey.gpus.empty()) {
    return std::nullopt;
  }
  return Check::beyond_runner("gpu", survey.problem, survey.hint);
}

void verify_build(const Plan& plan, Supply& supply, const Setup& setup, const BuildOutput& build,
                  Verification& verification) {
  for (const auto& sanitizer : plan.settings.verify.sanitizers) {
    if (!sanitizer.suppressions.empty() && !is_file(build.project / sanitizer.suppressions)) {
      throw usage_error(fmt::format("there is no file {} of {}'s suppressions",
                                    sanitizer.suppressions.string(), sanitizer.tool),
                        "give its path from the project's folder");
    }
  }
  Verifier(plan, supply, setup, build, verification).run();
}

}  // namespace cudaci
