#include "unit/fakes.hpp"
#include "verify/binaries/architecture_check.hpp"
#include "verify/binaries/binary_request.hpp"
#include "verify/binaries/resource_check.hpp"
#include "verify/suites/launch_evidence.hpp"

namespace cudaci {
namespace {

Architectures asked(const std::string& spellings) {
  Architectures all;
  for (const auto& spelling : split(spellings, ",")) {
    all.push_back(Architecture::parse(spelling).value_or(Architecture()));
  }
  return all;
}

/// "80,90a,90-virtual" holds two kinds of machine code, and PTX.
DeviceCode holding(const std::string& spellings, const std::string& source = "") {
  DeviceCode code{.file = "p", .kernels = {"_Z1av", "_Z1bv"}, .source = source};
  for (const auto& each : asked(spellings)) {
    (each.wants_machine_code() ? code.machine_code : code.ptx).insert(each.target);
  }
  return code;
}

}  // namespace

TEST_CASE("the exit status follows the verdict table") {
  const Check passed = Check::passed("", {.files = 1}, "");
  const Check failed = Check::failed("", Cause::other, "");
  const Check no_gpu = Check::beyond_runner("", Cause::other, "");
  const Check idle = Check::not_verified("", Cause::other, "");
  const auto statuses = [](const Checks& checks) {
    const auto status = [&](GpuMode mode) { return static_cast<int>(exit_code_of(checks, mode)); };
    return fmt::format("{} {} {}", name_of(verdict_of(checks)), status(GpuMode::required),
                       status(GpuMode::optional));
  };
  CHECK(statuses({passed}) == "passed 0 0");
  CHECK(statuses({passed, no_gpu, failed}) == "failed 1 1");
  CHECK(statuses({passed, no_gpu}) == "not-verified 4 0");
  CHECK(statuses({passed, no_gpu, idle}) == "not-verified 4 0");
  CHECK(statuses({passed, idle}) == "not-verified 1 0");
  CHECK(statuses({}) == "not-verified 1 0");
  CHECK(exit_code_of({passed, idle}, GpuMode::off) == ExitCode::failed);
}

TEST_CASE("a binary must hold each architecture, and so must each source that is not specialised") {
  const auto summary = [](const char* held, const char* wanted,
                          const std::vector<DeviceCode>& units = {}) {
    const Check check = check_architectures({holding(held)}, units, asked(wanted));
    return check.verdict() == Verdict::passed ? "" : check.summary;
  };
  CHECK(summary("80,120a", "80,120").empty());
  CHECK(summary("90", "90a") == "p lacks sm_90a");
  CHECK(summary("90", "90+ptx") == "p lacks PTX 90");
  CHECK(summary("80,90", "80,90", {holding("80", "k.cu")}) == "k.cu in p lacks sm_90");
  CHECK(summary("80,90", "80,90", {holding("80", "k.cu"), holding("90", "k.cu")}).empty());
  CHECK(summary("80,90a", "80,90", {holding("80", "k_sm80.cu"), holding("90a", "k.cu")}).empty());
}

TEST_CASE("a GPU fits machine code of its major, or PTX that its driver can compile") {
  const auto fit = [](const char* held, const Version& driver) {
    return name_of(
        check_gpu_fit({holding(held)}, {driver, {{.capability = 86}}}, {13, 1}).verdict());
  };
  CHECK(fit("80", {13, 0}) == "passed");
  CHECK(fit("80", {12, 9}) == "not-verified");
  CHECK(fit("75,89,90-virtual", {13, 1}) == "failed");
  CHECK(fit("75-virtual", {13, 1}) == "passed");
  CHECK(fit("75-virtual", {13, 0}) == "not-verified");
}

TEST_CASE("a budget fails where it is passed, and where it matches nothing") {
  const std::vector<KernelRow> rows{{{"", {80}, {{"registers", 40}}}, "ns::gemm<float>"}};
  CHECK(check_budgets(rows, {{"gemm", {{"registers", 40}}}}).verdict() == Verdict::passed);
  CHECK(contains(check_budgets(rows, {{"gemm", {{"registers", 39}}}}).summary, "registers is 40"));
  CHECK(contains(check_budgets(rows, {{"gem", {{"registers", 99}}}}).summary, "matches no kernel"));
}

TEST_CASE("only launches of built kernels, in tests that ran, are evidence") {
  using Status = CaseResult::Status;
  KernelCoverage coverage;
  const auto verdict = [&](const char* check, Status status, const Strings& kernels,
                           double least = 0) {
    coverage = {};
    CaseResult result("test", status);
    result.kernels = kernels;
    const Checks checks{Check::passed(check, {.tests = 1}, "").with_cases({result})};
    return name_of(check_launches(checks, {holding("80")}, least, coverage).verdict());
  };
  CHECK(verdict("tests", Status::passed, {"_Z1av"}, 50) == "passed");
  CHECK(coverage.unlaunched == Strings{"b()"});
  CHECK(verdict("tests", Status::passed, {"_Z1av"}, 51) == "failed");
  CHECK(verdict("tests", Status::skipped, {"_Z1av"}) == "not-verified");
  CHECK(verdict("tests", Status::passed, {"sgemm", "(a graph)"}) == "not-verified");
  CHECK(verdict("kernels", Status::passed, {"compiled_apart"}) == "passed");
}

}  // namespace cudaci
