#pragma once

#include "gpu/lease.hpp"
#include "verify/test_process.hpp"
namespace cudaci {

/// Takes each finished process, one at a time, and says whether it succeeded. Tests whose fixture
/// did not are not started.
using RunListener = std::function<bool(const TestProcess&, const TestRun&)>;

/// Runs processes in parallel, each on the GPUs that it leases, in an order that keeps their
/// dependencies, fixtures and locks.
void run_on_gpus(const std::vector<TestProcess>& processes, const GpuPool& pool,
                 const Environment& environment, const RunListener& listener);

/// The processes that `keep` accepts, with the fixtures that those need.
std::vector<TestProcess> with_their_fixtures(const std::vector<TestProcess>& all,
                                             const std::function<bool(const TestProcess&)>& keep);

}  // namespace cudaci
