#include "report/report.hpp"

#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("the exit status follows the table of verdicts") {
  const Check passed{"a"};
  const Check failed = Check::failed("b", "");
  const Check no_gpu = Check::beyond_runner("c", "");
  const Check no_launch{"d", Verdict::not_verified};
  const auto statuses = [](const Checks& checks) {
    return std::pair(static_cast<int>(exit_code_of(checks, GpuMode::required)),
                     static_cast<int>(exit_code_of(checks, GpuMode::optional)));
  };
  CHECK(statuses({passed, failed, no_gpu}) == std::pair(1, 1));
  CHECK(statuses({passed, no_gpu, no_launch}) == std::pair(4, 0));
  CHECK(statuses({passed, no_launch}) == std::pair(1, 0));
  CHECK(statuses({passed}) == std::pair(0, 0));
  CHECK(verdict_of({}) == Verdict::not_verified);
}

TEST_CASE("an error after passed checks is never a pass") {
  Report report{.gpu_mode = GpuMode::optional,
                .verifies = true,
                .verification = {{Check{"a"}}},
                .error = unavailable("the index is down")};
  CHECK(report.verdict() == Verdict::not_verified);
  CHECK(report.exit_code() == ExitCode::unavailable);
}

TEST_CASE("any bytes become valid text, and valid text stays") {
  Random random;
  for (int round = 0; round < 3000; ++round) {
    const std::string text =
        printable(random.text("a[\033\r\1\x80\xBF\xC0\xC3\xE0\xED\xA0\xEF\xF0\xF4\x90\xFF", 8));
    REQUIRE_NOTHROW(Json(text).dump());
    REQUIRE(printable(text) == text);
  }
  CHECK(printable("\033[1;31mé€😀\033[0m\r\n") == "é€😀\n");
}

}  // namespace cudaci
