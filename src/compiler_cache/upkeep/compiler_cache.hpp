#pragma once

#include "base/net/http.hpp"
#include "base/text/secrets.hpp"
#include "launcher/protocol/compile_log.hpp"
#include "model/build_options.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "store/store.hpp"

namespace cudaci {

/// The compiler cache as one toolchain uses it.
struct CompilerCache {
  fs::path folder;
  /// Empty if compiles are not cached.
  fs::path ccache;

  bool is_on() const { return !ccache.empty(); }
};

/// A size as ccache reads it.
std::string ccache_size(std::uint64_t bytes);

/// Drops what has not been used for `unused_seconds` (if not 0), and then what passes the size
/// limit, JIT caches included. Trouble is only a warning.
void trim_compiler_cache(const CompilerCache& cache, std::uint64_t size_limit,
                         std::uint64_t unused_seconds, const Environment& environment);

}  // namespace cudaci
