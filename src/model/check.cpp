#include "model/check.hpp"

namespace cudaci {

Check::Check(std::string check_name, Verdict verdict, Cause cause, std::string text,
             std::string advice)
    : name(std::move(check_name)),
      summary(std::move(text)),
      hint(std::move(advice)),
      m_verdict(verdict),
      m_cause(cause) {}

Check Check::passed(std::string name, const Evidence& evidence, std::string summary) {
  if (evidence.is_empty()) {
    return not_verified(std::move(name), Cause::other, "there was nothing to check");
  }
  return {std::move(name), Verdict::passed, Cause::other, std::move(summary), {}};
}

Check Check::failed(std::string name, Cause cause, std::string summary, std::string hint) {
  return {std::move(name), Verdict::failed, cause, std::move(summary), std::move(hint)};
}

Check Check::not_verified(std::string name, Cause cause, std::string summary, std::string hint) {
  return {std::move(name), Verdict::not_verified, cause, std::move(summary), std::move(hint)};
}

Check Check::beyond_runner(std::string name, Cause cause, std::string summary, std::string hint) {
  Check check = not_verified(std::move(name), cause, std::move(summary), std::move(hint));
  check.m_is_beyond_runner = true;
  return check;
}

Check Check::with_details(Strings lines) && {
  details = std::move(lines);
  return std::move(*this);
}

Check Check::with_cases(std::vector<CaseResult> results) && {
  cases = std::move(results);
  return std::move(*this);
}

std::size_t Check::count(CaseResult::Status status) const { return count_cases(cases, status); }

std::size_t count_cases(const std::vector<CaseResult>& cases, CaseResult::Status status) {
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
  return std::ranges::any_of(checks, &Check::is_beyond_runner) ? ExitCode::no_gpu
                                                               : ExitCode::failed;
}

}  // namespace cudaci
