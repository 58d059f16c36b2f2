#include "model/check.hpp"

namespace cudaci {

std::size_t Check::count(CaseResult::Status status) const {
  return static_cast<std::size_t>(std::ranges::count(cases, status, &CaseResult::status));
}

Verdict verdict_of(const Checks& checks) {
  const auto any = [&](Verdict verdict) {
    return std::ranges::find(checks, verdict, &Check::verdict) != checks.end();
  };
  if (any(Verdict::failed)) {
    return Verdict::failed;
  }
  return checks.empty() || any(Verdict::not_verified) ? Verdict::not_verified : Verdict::passed;
}

ExitCode exit_code_of(const Checks& checks, GpuMode gpu_mode) {
  const Verdict verdict = verdict_of(checks);
  if (verdict == Verdict::failed) {
    return ExitCode::failed;
  }
  if (verdict == Verdict::passed || gpu_mode == GpuMode::optional) {
    return ExitCode::success;
  }
  return std::ranges::any_of(checks, &Check::runner_cannot) ? ExitCode::no_gpu : ExitCode::failed;
}

}  // namespace cudaci
