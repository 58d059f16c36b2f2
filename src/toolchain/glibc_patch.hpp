#pragma once

#include "model/version.hpp"
#include "store/store.hpp"

namespace cudaci {

/// The header with noexcept wherever glibc has it; the same text if it needs no mend. Lines keep
/// their numbers.
std::string patch_math_header(std::string_view header);

/// Whether the toolkit in `root` cannot compile with this glibc as it is.
bool clashes_with_glibc(const fs::path& root, const Version& glibc);

/// The functions whose declarations are mended in `root`.
Strings patched_functions(const fs::path& root);

}  // namespace cudaci
