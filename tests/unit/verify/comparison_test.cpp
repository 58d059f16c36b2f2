#include "verify/kernels/comparison.hpp"

#include "base/formats/npy.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

Comparison compare(const std::vector<double>& got, const std::vector<double>& want,
                   const Tolerance& tolerance) {
  const TemporaryFolder folder;
  for (const auto& [name, values] : {std::pair{"got", &got}, {"want", &want}}) {
    NpyWriter(folder.path() / name, {ElementType::Kind::real, 8}, {values->size()})
        .write_bytes({reinterpret_cast<const char*>(values->data()), values->size() * 8});
  }
  return compare_arrays(folder.path() / "got", folder.path() / "want", tolerance);
}

}  // namespace

TEST_CASE("NaN and infinity pass only where they should") {
  CHECK(compare({NAN, 1, INFINITY, 5, -INFINITY}, {NAN, NAN, INFINITY, INFINITY, INFINITY},
                {0.1, 0.1})
            .wrong == 4);
  CHECK(compare({NAN, NAN}, {NAN, 1}, {0.1, 0.1, true}).not_a_number == 1);
  CHECK(compare({1, 1}, {0, 0.1}, {0, 0.1}).zeros_would_pass);
  CHECK(!compare({0, 0}, {0, INFINITY}, {0.5, 0.1}).zeros_would_pass);
}

TEST_CASE("planted errors are counted and ranked, across blocks and threads") {
  Random random;
  const std::vector<double> want(2'200'003, 2);
  std::vector<double> got = want;
  std::map<std::uint64_t, double> planted{{0, 3}, {want.size() - 1, 4}};
  for (int i = 5; i < 100; ++i) {
    planted.emplace(random.below(want.size()), i);
  }
  for (const auto& [index, value] : planted) {
    got[index] = value;
  }
  const Comparison comparison = compare(got, want, {1e-3, 0});
  CHECK(comparison.wrong == planted.size());
  REQUIRE(comparison.worst.size() == 5);
  for (std::size_t i = 0; i < 5; ++i) {
    CHECK(planted.at(comparison.worst[i].index) == static_cast<double>(99 - i));
  }
}

}  // namespace cudaci
