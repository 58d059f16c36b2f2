#pragma once

#include "machine/python_environment.hpp"
#include "model/build_options.hpp"
#include "model/check.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/scheduler/scheduler.hpp"

namespace cudaci {

using Status = CaseResult::Status;

/// What a suite is made from.
struct SuiteContext {
  const VerifyOptions& options;
  const Toolchain& toolchain;
  const Products& build;
  /// For the tests.
  Environment environment;
  PythonChoice python;
  /// Where the user's files are, which differs from the build's project only for a bundle.
  fs::path project;
  fs::path source_root;
  fs::path config;
  /// The flags with which a command repeats a part of this run.
  Strings repeat_arguments;

  BazelOptions bazel;
  /// `bazel VERB` with the flags of the build.
  std::function<Strings(const std::string& verb, const Environment&)> bazel_command;
  /// The names in the setting `env`.
  Strings given_variables;

  /// Those on which tests can run, if any. Known only just before the tests are listed.
  std::vector<Gpu> gpus;
  /// They start first, since they launched a changed kernel last time.
  std::set<std::string> urgent_tests;
  /// The patterns of `verify.only` that a test has matched so far.
  mutable std::set<std::string> matched_patterns;
  /// Those of `verify.labels` that no test of CTest's has.
  mutable Strings unmatched_labels;

  FileLockPool pool() const { return {options.lease_dir, gpus, options.slots}; }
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
  /// The limit for a test whose usual one is given.
  std::function<double(double)> timeout;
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

/// One value of `verify.tests`.
struct SuiteKind {
  std::string name;
  /// Null for "none".
  std::unique_ptr<Suite> (*make)(const SuiteContext& context) = nullptr;
  /// False if some tests may be missing from its list where there is no GPU.
  bool lists_without_gpu = true;
  /// Whether a build has such tests, where nobody asked for them. Null for always.
  bool (*is_offered_by)(const Products& build) = nullptr;
};

template <class Kind>
std::unique_ptr<Suite> make_suite(const SuiteContext& context) {
  return std::make_unique<Kind>(context);
}

const std::vector<SuiteKind>& all_suites();

/// The hidden command that Bazel runs each test under: FOLDER SLOTS GPUS one|all -- COMMAND...
inline constexpr const char* k_bazel_test_command = "__bazel-test";

}  // namespace cudaci
