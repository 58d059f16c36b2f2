#include "base/net/url.hpp"
#include "base/os/pattern.hpp"
#include "base/text/expression.hpp"
#include "base/text/line_splitter.hpp"
#include "base/text/records.hpp"
#include "base/text/units.hpp"
#include "preprocessor/depfile.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("quoted and packed words come back as they were") {
  Random random;
  for (int round = 0; round < 1000; ++round) {
    Strings words(random.below(4));
    for (auto& word : words) {
      word = random.text("a1: '\"\\$\n*#", 6);
    }
    REQUIRE(split_shell_words(shell_join(words)) == words);
    REQUIRE(unpack_fields(pack_fields(words)) == words);
  }
}

TEST_CASE("a dependency file gives back its paths") {
  Random random;
  for (int round = 0; round < 1000; ++round) {
    Strings paths;
    for (std::size_t i = random.below(4); i < 4; ++i) {
      paths.push_back(std::to_string(i) + random.text("a/. $#", 6) + ".h");
    }
    REQUIRE(parse_depfile(format_depfile(
                {"out.o"}, paths,
                round % 2 == 0 ? PhonyTargets::none : PhonyTargets::for_headers)) == paths);
  }
}

TEST_CASE("lines do not depend on how the bytes arrive") {
  Random random;
  for (int round = 0; round < 500; ++round) {
    const std::string text = random.text("ab\n", 30) + "\n";
    std::string joined;
    LineSplitter lines([&](std::string_view line) { joined.append(line).append("\n"); });
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      lines.feed(text.substr(at, size = 1 + random.below(5)));
    }
    REQUIRE(joined == text);
  }
}

TEST_CASE("expressions have C's precedence and division") {
  const Bindings sizes{{"n", 1001}};
  CHECK(evaluate("(n + 255) / 256", sizes) == 4);
  CHECK(evaluate("1 + 2 * 3 - 4 - -n % 10", sizes) == 4);
  CHECK(evaluate("1 / 4.0 + min(n, 2) * max(1, ceil_div(n, 500))", sizes) == 6.25);
  for (const char* wrong : {"", "1 +", "(1", "1 2", "1 / 0", "m", "min(1)", "1e99999"}) {
    CHECK(!refusal([&] { evaluate(wrong, sizes); }).empty());
  }
  CHECK(contains(refusal([] { evaluate(std::string(9999, '('), {}); }), "too deep"));
}

TEST_CASE("sizes, durations and patterns") {
  CHECK(parse_size("1.5 GiB") == 3 * k_gib / 2);
  CHECK(!parse_size("-1"));
  CHECK(parse_duration("1.5h") == 5400);
  CHECK(matches_any({"a[n=1]"}, "a[n=1]"));
  CHECK(matches_any({"x", "a*"}, "a/b::c"));
  CHECK(!matches_any({"a[n=1]"}, "an"));
}

TEST_CASE("credentials stay with their origin and out of sight") {
  const Url index = Url::parse("https://me:p%40ss-word@index.invalid/simple/a/?signature=1");
  CHECK(index.password() == "p@ss-word");
  CHECK(index.display() == "https://index.invalid/simple/a/");
  CHECK(index.resolve("../../f.whl").user() == "me");
  for (const char* other :
       {"https://files.invalid/f", "http://index.invalid/f", "https://index.invalid:8/f"}) {
    CHECK(index.resolve(other).user().empty());
  }
  CHECK(!refusal([&] { index.resolve("file:///etc/passwd"); }).empty());
}

}  // namespace cudaci
