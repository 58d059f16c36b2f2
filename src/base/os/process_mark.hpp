#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>

namespace cudaci {

/// A mark is a number in one of the two resource limits that Linux no longer enforces. Unlike a
/// variable, an open file or a process group, every descendant inherits it, whatever it resets.
inline constexpr auto k_guarded_limit = RLIMIT_RSS;
inline constexpr auto k_stub_listener_limit = RLIMIT_LOCKS;

/// The limit that holds the mark for `seed`: a very large one that this process may set.
inline rlimit marked_limit(decltype(RLIMIT_RSS) resource, std::uint64_t seed) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  const rlim_t ceiling = std::min(limit.rlim_max, rlim_t{1} << 62U);
  limit.rlim_cur = ceiling - (seed % ((ceiling / 2) + 1));
  return limit;
}

}  // namespace cudaci
