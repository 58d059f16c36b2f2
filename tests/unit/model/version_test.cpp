#include "packages/index_page.hpp"
#include "packages/metadata.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("versions are ordered as in PEP 440") {
  const Strings rising{"1.0.dev1",       "1.0a1.dev1", "1.0a1", "1.0b2", "1.0rc1", "1.0",
                       "1.0.post1.dev0", "1.0.post1",  "1.0.1", "1.9",   "1.10",   "1!0.1"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      REQUIRE((Version::of(rising[i]) <=> Version::of(rising[j])) == (i <=> j));
    }
  }
  CHECK(Version::of("13.0.3") == Version::of("13.0.3.0"));
  for (const char* wrong : {"", "13.", "x", "13..0", "1.0-foo", "99999999999999999999999"}) {
    CHECK(!Version::parse(wrong));
  }
}

TEST_CASE("specifiers agree with the order, and combine as their clauses do") {
  Random random;
  const auto any = [&] { return Version{random.below(3), random.below(3), random.below(2)}; };
  const auto spec = [](const std::string& text) {
    return Specifier::parse(text).value_or(Specifier());
  };
  for (int round = 0; round < 1000; ++round) {
    const Version low = any();
    const Version high = any();
    const Version tried = any();
    REQUIRE((spec(">=" + low.text()) & spec("<" + high.text())).allows(tried) ==
            (tried >= low && tried < high));
    REQUIRE(spec("==" + low.first(2).text() + ".*").allows(tried) ==
            (tried.first(2) == low.first(2)));
    REQUIRE(spec("~=" + low.text()).allows(tried) ==
            (tried >= low && tried.first(2) == low.first(2)));
  }
}

TEST_CASE("a wheel must fit the machine and its glibc") {
  const auto runs = [](const std::string& tags, const Version& glibc) {
    return WheelName::parse("nvidia_nccl_cu13-2.28.9-" + tags + ".whl")
        .value_or(WheelName())
        .runs_on({"x86_64", glibc});
  };
  CHECK(runs("py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64", {2, 28}));
  CHECK(runs("py2.py3-none-any", {2, 28}));
  CHECK(runs("py3-none-manylinux_2_34_x86_64", {2, 36}));
  CHECK(!runs("py3-none-manylinux_2_34_x86_64", {2, 28}));
  CHECK(!runs("py3-none-manylinux_2_17_aarch64", {2, 36}));
  CHECK(!runs("py3-none-win_amd64", {2, 36}));
}

TEST_CASE("markers follow their brackets, and 'and' binds tighter than 'or'") {
  const Platform arm{"aarch64", {2, 28}};
  CHECK(evaluate_marker("sys_platform == 'linux' or sys_platform == 'win32' and extra == 'x'", arm,
                        "") == true);
  CHECK(evaluate_marker("(sys_platform == 'linux' or sys_platform == 'win32') and extra == 'x'",
                        arm, "") == false);
  CHECK(evaluate_marker("platform_machine != \"x86_64\" and extra == 'nvcc'", arm, "nvcc") == true);
  CHECK(!evaluate_marker("(extra == 'x'", arm, "x").has_value());
}

}  // namespace cudaci
