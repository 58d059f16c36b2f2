#include "toolchain/glibc_patch.hpp"

#include "toolchain/root_layout.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("a math header is mended once, and only where it clashes") {
  const std::string start = "extern __DEVICE_FUNCTIONS_DECL__ __device_builtin__ double   ";
  const std::string agreeing =
      start + "cospi(double x) noexcept (true);\n" + start + "rcbrt(double x);";
  CHECK(patch_math_header(agreeing) == agreeing);

  const TemporaryFolder root;
  const std::string header = agreeing + "\n" + start + "rsqrt(double x);\n";
  replace_file(root.path() / k_math_header, header);
  CHECK(!clashes_with_glibc(root.path(), {2, 41}));
  CHECK(clashes_with_glibc(root.path(), {2, 42}));

  const std::string mended = patch_math_header(header);
  replace_file(root.path() / k_math_header, mended);
  CHECK(!clashes_with_glibc(root.path(), {2, 43}));
  CHECK(patched_functions(root.path()) == Strings{"rsqrt"});
  CHECK(contains(mended, "#line 3\n" + start + "rsqrt"));
  CHECK(patch_math_header(mended) == mended);
}

}  // namespace cudaci
