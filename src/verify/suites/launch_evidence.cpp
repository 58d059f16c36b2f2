#include "verify/suites/launch_evidence.hpp"

#include "base/os/embedded.hpp"
#include "compiler/kernel_name.hpp"
#include "gpu/devices.hpp"
#include "verify/suites/suite.hpp"

CUDA_CI_EMBED_FILE(cuda_ci_recorder_image, CUDA_CI_EMBEDDED_FILE)
namespace cudaci {
namespace {

fs::path find_cupti(const fs::path& root) {
  for (const auto& path : list_folder(root / "lib64")) {
    if (path.filename().native().starts_with("libcupti.so")) {
      return path;
    }
  }
  throw unavailable(fmt::format("{} has no libcupti.so", root.string()));
}

}  // namespace

LaunchRecorder::LaunchRecorder(const std::function<fs::path()>& cupti_root, const GpuPool& pool,
                               const Environment& environment) {
  try {
    const fs::path library = m_folder.path() / "libcuda-ci-recorder.so";
    write_file(library, cuda_ci_recorder_image(), 0755);
    const Variables variables{{k_injection_variable, library},
                              {k_cupti_variable, find_cupti(cupti_root())}};
    constexpr double timeout = 120;
    const TestProcess trial{.name = "trial",
                            .command = {own_executable(), k_gpu_command, "launch", "preflight"},
                            .env = variables,
                            .timeout = timeout};
    run_on_gpus({trial}, pool, environment,
                [&](const TestProcess& /*process*/, const TestRun& run) {
                  if (!run.status.ok() || !has(recorded_kernels(run.record), "cuda_ci_preflight")) {
                    throw unavailable("CUPTI did not report a trial launch");
                  }
                  return true;
                });
    m_variables = variables;
  } catch (const Error& problem) {
    m_problem = problem.what();
  }
}

Check check_launches(const Checks& checks, const std::vector<DeviceCode>& built,
                     double min_coverage, const std::string& recorder_problem,
                     KernelCoverage& coverage) {
  if (!recorder_problem.empty()) {
    return Check::beyond_runner(
        "launches", "which kernels the tests launch cannot be recorded here: " + recorder_problem,
        "check that no profiler or DCGM holds CUPTI, and that TMPDIR allows execution");
  }
  std::set<std::string> symbols;
  for (const auto& check : checks) {
    for (const auto& result : check.cases) {
      if (result.status != CaseResult::Status::skipped) {
        symbols.insert(result.kernels.begin(), result.kernels.end());
      }
    }
  }
  std::set<std::string> launched;
  for (const auto& symbol : symbols) {
    launched.insert(KernelName::of(symbol).signature());
  }
  std::set<std::string> all;
  for (const auto& code : built) {
    for (const auto& symbol : code.kernels) {
      // CUB puts this one into every file, and never launches it.
      if (!contains(symbol, "EmptyKernel")) {
        all.insert(KernelName::of(symbol).signature());
      }
    }
  }
  coverage.built = all.size();
  std::ranges::set_difference(all, launched, std::back_inserter(coverage.unlaunched));
  if (launched.empty()) {
    return {"launches", Verdict::not_verified,
            "the GPU works, but nothing of the project's launched a kernel",
            "add a test that launches one, or an entry under verify.kernels"};
  }
  const std::size_t covered = all.size() - coverage.unlaunched.size();
  Check check{.name = "launches",
              .summary = fmt::format("{} kernel{} launched", launched.size(),
                                     launched.size() == 1 ? " was" : "s were")};
  if (!all.empty()) {
    check.summary += fmt::format(", {} of the {} that were built", covered, all.size());
  }
  for (const auto& kernel : coverage.unlaunched) {
    check.details.push_back("no test launched " + kernel);
  }
  if (static_cast<double>(covered) * 100 < min_coverage * static_cast<double>(all.size())) {
    check.verdict = Verdict::failed;
    check.summary += fmt::format("; verify.min-coverage is {}%", min_coverage);
    check.hint = "add tests for the others";
  }
  return check;
}

}  // namespace cudaci
