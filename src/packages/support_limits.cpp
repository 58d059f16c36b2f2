#include "packages/support_limits.hpp"

#include "packages/offer.hpp"

namespace cudaci {

std::vector<SupportLimit> support_limits(const Version& release, unsigned oldest_gpu) {
  const auto below = [](const std::string& version) {
    return Specifier::parse("<" + version).value_or(Specifier());
  };
  constexpr unsigned turing = 75;
  // 13.4 is the release that came with driver 615.
  if (release >= Version{13} && release < Version{13, 4}) {
    return {{"cudnn", below("9.26"), "driver 615 or later"}};
  }
  if (release < Version{13} && oldest_gpu < turing) {
    return {{"cudnn", below("9.11"), "sm_75 or later"}};
  }
  return {};
}

}  // namespace cudaci
