#include "report/report.hpp"

#include "report/troubleshooting.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("a check passes only on evidence") {
  CHECK(Check::passed("a", {.kernels = 1}, "").verdict() == Verdict::passed);
  CHECK(Check::passed("a", {}, "all is well").verdict() == Verdict::not_verified);
  CHECK(!std::is_default_constructible_v<Check>);
  CHECK(!std::is_default_constructible_v<CaseResult>);
}

TEST_CASE("the link to the manual follows from the cause, whatever the message says") {
  CHECK(troubleshooting_link(failure("cannot fetch the SHA-256")).ends_with("#any-other-message"));
  Report report{.error = failure("").because(Cause::time_limit)};
  report.mask({});
  CHECK(troubleshooting_link(*report.error).ends_with("#the-build-reached-its-time-limit"));
}

TEST_CASE("an error after passed checks is never a pass") {
  Report report{.gpu_mode = GpuMode::optional,
                .verifies = true,
                .verification = {{Check::passed("a", {.files = 1}, "")}},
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
