#pragma once

#include "base/os/clock.hpp"
#include "base/os/process.hpp"
#include "gpu/lease.hpp"
#include "model/verify_options.hpp"

namespace cudaci {

/// A process to run on leased GPUs. It is one test, or a test runner with several.
struct TestProcess {
  std::string name;
  Strings command;
  fs::path folder;
  Variables env;
  GpuNeed gpus;
  /// Seconds; 0 for none.
  double timeout = 0;

  // What CTest's properties ask for before it starts, and when it overruns.
  Strings unset_env;
  Paths required_files;
  /// Gives further variables just before it starts. Throws if it must not.
  std::function<Variables()> prepare;
  /// Each match of these expressions gives it `timeout_after_match` seconds from then on.
  Strings timeout_expressions;
  double timeout_after_match = 0;
  int timeout_signal = 0;
  double grace_seconds = 0;

  // The order and company that CTest's properties ask for.
  Strings after;
  Strings sets_up;
  Strings requires_fixtures;
  Strings cleans_up;
  Strings resource_locks;
  bool runs_alone = false;
  unsigned processors = 0;

  // How CTest's properties judge it.
  Strings pass_expressions;
  Strings fail_expressions;
  Strings skip_expressions;
  std::optional<int> skip_code;
  bool will_fail = false;
  bool disabled = false;

  bool is_fixture() const { return !sets_up.empty() || !cleans_up.empty(); }
};

/// What became of a process.
struct TestRun {
  /// Why it did not start; empty if it did.
  std::string not_started;
  ProcessStatus status;
  double seconds = 0;
  /// The timeout that held at its end.
  double time_limit = 0;
  /// The UUIDs that it leased.
  Strings gpus;
  /// The end of what it printed.
  std::string output;
  /// Those of its expressions that its output matched.
  Strings matched;
  /// The file to which it could append its launches and results.
  fs::path record;
};

/// Names that file. Each line is a kernel's mangled name, or a JSON object from a test runner.
inline constexpr const char* k_record_variable = "CUDA_CI_TEST_RECORD";

/// Takes each finished process, one at a time, and says whether it succeeded. Tests whose fixture
/// did not are not started.
using RunListener = std::function<bool(const TestProcess&, const TestRun&)>;

/// Runs processes in parallel, each on the GPUs that it leases, in an order that keeps their
/// dependencies, fixtures and locks.
void run_on_gpus(const std::vector<TestProcess>& processes, const GpuPool& pool,
                 const Environment& environment, const RunListener& listener,
                 const ProcessRunner& runner = system_processes(),
                 const Clock& clock = system_clock());

/// The processes that `keep` accepts, with the fixtures that those need.
std::vector<TestProcess> with_their_fixtures(const std::vector<TestProcess>& all,
                                             const std::function<bool(const TestProcess&)>& keep);

}  // namespace cudaci
