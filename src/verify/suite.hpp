#pragma once

#include <memory>
#include <set>

#include "build/build_output.hpp"
#include "verify/check.hpp"
#include "verify/test_process.hpp"
namespace cudaci {

/// What a suite is made from.
struct SuiteContext {
  const Plan& plan;
  const Toolchain& toolchain;
  const BuildOutput& build;
  /// For the tests.
  Environment environment;

  /// The patterns of `verify.only` that a test has matched so far.
  mutable std::set<std::string> matched_patterns;
  /// Those of `verify.labels` that no test of CTest's has.
  mutable Strings unmatched_labels;

  const VerifySettings& settings() const { return plan.settings.verify; }
  /// Whether `verify.only` lets a test run.
  bool selects(const std::string& name) const;
  /// The command that runs one test again, with `more` arguments.
  std::string repeat_command(const std::string& name, const Strings& more = {}) const;
};

/// Some tests again, under another program such as a sanitizer.
struct Rerun {
  std::function<bool(const std::string&)> takes;
  /// The words to put before the command of the process with this name.
  std::function<Strings(const std::string&)> prefix;
};

/// Tests of one kind, as far as the filters and the shard select them.
class Suite {
 public:
  virtual ~Suite() = default;

  /// The number of tests; nothing where it is not known before they run.
  virtual std::optional<std::size_t> size() const = 0;
  /// Leaves only the tests that ask for no GPU.
  virtual void drop_gpu_tests() = 0;
  /// The processes that run all tests, or else those of `rerun`.
  virtual std::vector<TestProcess> processes(std::size_t slots, std::size_t gpus,
                                             const Rerun* rerun) = 0;
  virtual std::vector<CaseResult> results(const TestProcess& process, const TestRun& run) = 0;
};

/// A suite in which each test is one process.
class ProcessSuite : public Suite {
 public:
  ProcessSuite(const SuiteContext& context, const std::vector<TestProcess>& all,
               const std::function<bool(const TestProcess&)>& eligible);

  std::optional<std::size_t> size() const override { return m_size; }
  void drop_gpu_tests() override;
  std::vector<TestProcess> processes(std::size_t slots, std::size_t gpus,
                                     const Rerun* rerun) override;
  std::vector<CaseResult> results(const TestProcess& process, const TestRun& run) override;

 private:
  const SuiteContext& m_context;
  std::vector<TestProcess> m_tests;
  std::size_t m_size = 0;
};

/// Judges a process that is one test, as CTest would.
CaseResult judge(const TestProcess& process, const TestRun& run);
/// The kernels that a record lists, each once.
Strings recorded_kernels(const fs::path& record);

std::unique_ptr<Suite> make_command_suite(const SuiteContext& context);
std::unique_ptr<Suite> make_ctest_suite(const SuiteContext& context);
/// Without a GPU, a module that fails or skips on import is not held against the suite.
std::unique_ptr<Suite> make_pytest_suite(const SuiteContext& context, bool has_gpu);
std::unique_ptr<Suite> make_bazel_suite(const SuiteContext& context, const Strings& gpu_uuids);

}  // namespace cudaci
