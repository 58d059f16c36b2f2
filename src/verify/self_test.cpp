#include "verify/self_test.hpp"

#include "verify/sanitizer/sanitizer.hpp"
#include "verify/sanitizer/sanitizer_command.hpp"
#include "verify/suites/launch_evidence.hpp"

namespace cudaci {
namespace {

Check try_sanitizer(SanitizerTool tool, const fs::path& program, const GpuPool& pool,
                    const Environment& environment) {
  const TemporaryFolder logs;
  const SanitizerCommand command({tool}, program, environment, logs.path());
  std::string problem = command.miss_of_canary(pool);
  if (problem.empty()) {
    problem = command.false_alarm(pool);
  }
  if (problem.empty()) {
    return Check::passed(name_of(tool), {.kernels = 2},
                         "a good kernel is clean, and the seeded fault is caught");
  }
  Check check = Check::beyond_runner(name_of(tool), Cause::other, problem);
  for (const auto& log : list_folder(logs.path())) {
    constexpr std::size_t shown = 1500;
    append(check.details, split(read_file_start(log, shown), "\n"));
  }
  return check;
}

}  // namespace

Checks self_test_gpus(const GpuProbe& gpus, const VerifyOptions& options,
                      const ToolFinder& tool_root, const Environment& environment) {
  if (const auto missing = missing_gpu(gpus)) {
    return {*missing};
  }
  const GpuSurvey& survey = gpus.working();
  const std::string working = "a good kernel gives the right result on " + survey.describe();
  const std::size_t broken = gpus.listed().gpus.size() - survey.gpus.size();
  Checks checks{broken == 0
                    ? Check::passed("gpu", {.gpus = survey.gpus.size()}, working)
                    : Check::beyond_runner("gpu", Cause::other,
                                           fmt::format("{}, but not on {} more", working, broken))};
  const FileLockPool pool(options.lease_dir, survey.gpus, options.slots);
  const LaunchRecorder recorder({}, [&] { return tool_root("cupti"); }, pool, environment);
  checks.push_back(recorder.problem().empty() ? Check::passed("launches", {.kernels = 1},
                                                              "the launch of a kernel is recorded")
                                              : recorder_cannot(recorder.problem()));
  try {
    const fs::path program = tool_root("sanitizer") / "bin/compute-sanitizer";
    for (const auto& name : names_of(SanitizerTool())) {
      checks.push_back(try_sanitizer(parse_name<SanitizerTool>(name).value_or(SanitizerTool()),
                                     program, pool, environment));
    }
  } catch (const Error& problem) {
    checks.push_back(
        Check::beyond_runner("sanitizers", problem.cause(), problem.what(), problem.hint()));
  }
  return checks;
}

}  // namespace cudaci
