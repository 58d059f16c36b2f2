#pragma once

#include "cache/cache_folder.hpp"
#include "toolchain/exports.hpp"
#include "toolchain/supply.hpp"
namespace cudaci {

/// The compiler cache as one toolchain uses it.
struct CompilerCache {
  fs::path folder;
  /// Empty if compiles are not cached.
  fs::path ccache;

  bool is_on() const { return !ccache.empty(); }
};

/// Puts the launcher in the way of every compiler that a build may start.
CompilerCache set_up_compiler_cache(const Plan& plan, const Supply& supply,
                                    const Toolchain& toolchain, Exports& exports);

/// Drops what has not been used for `unused_seconds` (if not 0), and then what passes the size
/// limit, JIT caches included. Trouble is only a warning.
void trim_compiler_cache(const CompilerCache& cache, std::uint64_t size_limit,
                         std::uint64_t unused_seconds, const Environment& environment);

}  // namespace cudaci
