#pragma once

#include "packages/version.hpp"
#include "util/files.hpp"
#include "util/strings.hpp"

namespace cudaci {

/// glibc 2.41 and 2.42 gained math functions that older CUDA releases declare too, but without
/// noexcept, so that nothing compiles. A root gets a copy of this header that agrees with any
/// glibc.
inline constexpr const char* k_math_header = "include/crt/math_functions.h";

/// The header with noexcept wherever glibc has it; the same text if it needs no mend. Lines keep
/// their numbers.
std::string mend_math_header(std::string_view header);

/// Whether the toolkit in `root` cannot compile with this glibc as it is.
bool clashes_with_glibc(const fs::path& root, const Version& glibc);

/// The functions whose declarations are mended in `root`.
Strings mended_functions(const fs::path& root);

}  // namespace cudaci
