#include "toolchain/glibc_patch.hpp"

#include "toolchain/root_layout.hpp"

namespace cudaci {
namespace {

struct Clash {
  std::string_view function;
  std::uint64_t glibc_minor;
};

constexpr std::array<Clash, 6> k_clashes{
    {{"sinpi", 41}, {"sinpif", 41}, {"cospi", 41}, {"cospif", 41}, {"rsqrt", 42}, {"rsqrtf", 42}}};

/// The clash in a line such as "extern __DEVICE_FUNCTIONS_DECL__ ... double rsqrt(double x);".
/// One that NVIDIA or a distribution has mended does not end so.
const Clash* clash_in(std::string_view line) {
  if (!line.starts_with("extern __DEVICE_FUNCTIONS_DECL__") || !trim(line).ends_with(" x);")) {
    return nullptr;
  }
  const auto* const found =
      std::ranges::find(k_clashes, split(before_any(line, "("), " \t").back(), &Clash::function);
  return found == k_clashes.end() ? nullptr : found;
}

constexpr std::string_view k_mend_macro = "CUDA_CI_NOEXCEPT_FROM_GLIBC_2_";

/// The compiler decides, since its sysroot may hold another glibc than the machine.
std::string macro_definition(std::uint64_t minor) {
  return fmt::format(
      "#if defined(__cplusplus) && defined(__USE_GNU) && __GLIBC__ == 2 && __GLIBC_MINOR__ >= {1}\n"
      "#define {0}{1} __THROW\n#else\n#define {0}{1}\n#endif\n",
      k_mend_macro, minor);
}

}  // namespace

std::string patch_math_header(std::string_view header) {
  std::string mended;
  std::vector<std::uint64_t> defined;
  std::size_t number = 0;
  for_each_line(header, [&](std::string_view line) {
    ++number;
    if (const Clash* clash = clash_in(line)) {
      if (!has(defined, clash->glibc_minor)) {
        defined.push_back(clash->glibc_minor);
        mended += macro_definition(clash->glibc_minor) + fmt::format("#line {}\n", number);
      }
      mended += fmt::format("{} {}{};\n", before_any(line, ";"), k_mend_macro, clash->glibc_minor);
    } else {
      mended.append(line).push_back('\n');
    }
  });
  return defined.empty() ? std::string(header) : mended;
}

bool clashes_with_glibc(const fs::path& root, const Version& glibc) {
  bool clashes = false;
  if (glibc >= Version{2, k_clashes.front().glibc_minor}) {
    for_each_line(text_of(root / k_math_header), [&](std::string_view line) {
      const Clash* clash = clash_in(line);
      clashes = clashes || (clash != nullptr && glibc >= Version{2, clash->glibc_minor});
    });
  }
  return clashes;
}

Strings patched_functions(const fs::path& root) {
  Strings functions;
  for_each_line(text_of(root / k_math_header), [&](std::string_view line) {
    if (line.starts_with("extern ") && contains(line, k_mend_macro)) {
      functions.push_back(split(before_any(line, "("), " \t").back());
    }
  });
  return functions;
}

}  // namespace cudaci
