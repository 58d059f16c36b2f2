#pragma once

#include "cache/compiler_cache.hpp"
#include "cache/launcher/compile_log.hpp"
#include "cache/launcher/protocol.hpp"
namespace cudaci {

struct CacheStatistics {
  unsigned hits = 0;
  unsigned misses = 0;
  unsigned uncacheable = 0;
  unsigned nvcc_compiles = 0;
  double seconds_saved = 0;
  /// How many calls ran uncached for each reason.
  std::map<std::string, unsigned> reasons;
  /// Why there were mostly misses; empty if there were not.
  std::string cold_because;

  /// "12 hits, 1 miss, 0 uncacheable; saved 41 s"
  std::string describe() const;
};

/// Sums up a build's compiles, and explains a cold cache by what differs from the last build
/// that used it. `project` tells the users of one cache apart.
CacheStatistics sum_up_compiles(const std::vector<launcher::CompileEvent>& events,
                                const CompilerCache& cache, const Toolchain& toolchain,
                                const std::string& project);

}  // namespace cudaci
