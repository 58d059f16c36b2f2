#pragma once

#include <cstdint>

#include "config/settings.hpp"
namespace cudaci {

struct Resources {
  unsigned cores = 1;
  std::uint64_t memory = 0;
  /// The processes that the kernel has killed for memory so far, in our cgroup.
  std::uint64_t memory_kills = 0;

  /// What this process may use, within the limits of its cgroup (v1 or v2) and those above it.
  /// `system_root` holds proc and sys.
  static Resources read(unsigned usable_cores, const fs::path& system_root = "/");
};

struct Parallelism {
  unsigned jobs = 1;
  unsigned nvcc_threads = 1;
};

/// Keeps what the user chose, in a setting or a usual variable, and sizes the rest so that jobs
/// times threads fits the cores and 4 GiB a compiler.
Parallelism size_parallelism(const Resources& resources, const BuildSettings& build,
                             const Environment& environment);

}  // namespace cudaci
