#include "base/os/log.hpp"
#include "base/text/units.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

void show_progress(std::size_t number, const CaseResult& result) {
  log::info("[{}] {:7} {} ({})", number, name_of(result.status), before_any(result.name, "\n"),
            format_duration(result.seconds));
}

Check run_suite(const std::string& name, Suite& suite, bool asked_for, const GpuPool& pool,
                const Environment& environment) {
  using Status = CaseResult::Status;
  Check check{name};
  std::size_t beyond_runner = 0;
  run_on_gpus(suite.processes(pool.slot_count(), pool.gpu_count(), nullptr), pool, environment,
              [&](const TestProcess& process, const TestRun& run) {
                bool succeeded = true;
                for (auto& result : suite.results(process, run)) {
                  if (process.gpus.count > pool.gpu_count() && !process.disabled) {
                    result = {result.name, Status::skipped, run.not_started};
                    ++beyond_runner;
                  }
                  succeeded = succeeded && result.status != Status::failed;
                  check.cases.push_back(std::move(result));
                  show_progress(check.cases.size(), check.cases.back());
                }
                return succeeded;
              });
  std::ranges::stable_sort(check.cases, {}, &CaseResult::name);

  check.summary = fmt::format("{} passed, {} failed, {} skipped", check.count(Status::passed),
                              check.count(Status::failed), check.count(Status::skipped));
  if (check.count(Status::failed) > 0) {
    check.verdict = Verdict::failed;
  } else if (beyond_runner > 0) {
    check.verdict = Verdict::not_verified;
    check.runner_cannot = true;
    check.summary += fmt::format("; {} of them for want of more than {} GPU{}", beyond_runner,
                                 pool.gpu_count(), pool.gpu_count() == 1 ? "" : "s");
    check.hint = "use a runner with more GPUs, or leave those tests out of this job";
  } else if (std::ranges::none_of(check.cases, [](const CaseResult& each) {
               return each.status == Status::passed && !each.is_fixture;
             })) {
    check.verdict = asked_for ? Verdict::failed : Verdict::not_verified;
    check.summary += "; a suite in which every test is skipped proves nothing";
    check.hint = "see why the tests skip on a runner whose GPU works";
  }
  return check;
}

}  // namespace cudaci
