#pragma once

#include "builders/build_system.hpp"
#include "compiler_cache/upkeep/build_history.hpp"

namespace cudaci {

/// A compile as far as sharing out goes.
struct Workload {
  std::string id;
  std::uint64_t bytes = 0;
  bool is_nvcc = false;
  /// 0 if no build has recorded it.
  double seconds = 0;
};

/// A shard's compiles, the longest first. The order of `all` does not matter.
Strings share_of(std::vector<Workload> all, const Shard& shard);

/// Lists the compiles of a build by running it in a copy of the project, with placeholders for its
/// objects, and compiles this shard's share into the cache. Nothing that it starts can write
/// anywhere else. Returns what it did, in words.
std::string build_shard(const BuildSystem& system, const BuildRunner& runner,
                        const fs::path& launcher, const BuildHistory& history);

}  // namespace cudaci
