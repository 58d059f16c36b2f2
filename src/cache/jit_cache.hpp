#pragma once

#include <cstdint>

#include "util/files.hpp"

/// The kernels that a project compiles at run time. They lie in the compiler cache's folder, in
/// one folder for each toolchain. Only their tools know which files belong together, so such a
/// folder is kept or dropped whole.
namespace cudaci {

fs::path jit_cache_folder(const fs::path& compiler_cache, const std::string& toolchain);

void drop_other_jit_caches(const fs::path& compiler_cache, const std::string& toolchain);

/// Drops the oldest until they take at most half of the cache's size limit. Returns their size.
std::uint64_t trim_jit_caches(const fs::path& compiler_cache, std::uint64_t size_limit);

}  // namespace cudaci
