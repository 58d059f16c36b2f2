#include "fuzz/parsers.hpp"

#include "base/text/strings.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("every parser refuses or soundly accepts a mutated input") {
  Random random;
  const Strings seeds = fuzz::seeds();
  for (int round = 0; round < 6000; ++round) {
    std::string input = random.pick(seeds);
    for (std::size_t edits = random.below(4); edits > 0 && input.size() > 2; --edits) {
      const std::size_t at = 1 + random.below(input.size() - 1);
      input.replace(at, random.below(3), random.text(random.pick(seeds), 3));
    }
    CAPTURE(input);
    REQUIRE_NOTHROW(fuzz::parse_anything(input));
  }
}

}  // namespace cudaci
