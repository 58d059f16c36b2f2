#pragma once

#include "base/net/http.hpp"
#include "base/text/secrets.hpp"
#include "launcher/protocol/compile_log.hpp"
#include "model/build_options.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "store/store.hpp"

namespace cudaci {

fs::path jit_cache_folder(const fs::path& compiler_cache, const std::string& toolchain);

void drop_other_jit_caches(const fs::path& compiler_cache, const std::string& toolchain);

/// Drops the oldest until they take at most half of the cache's size limit. Returns their size.
std::uint64_t trim_jit_caches(const fs::path& compiler_cache, std::uint64_t size_limit);

}  // namespace cudaci
