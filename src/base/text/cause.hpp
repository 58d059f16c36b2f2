#pragma once

#include <cstdint>

namespace cudaci {

/// Why something failed, where the program acts on that: it starts over, or links to the manual.
enum class Cause : std::uint8_t {
  other,
  cannot_fetch,
  wrong_hash,
  outdated_lock,
  disk_full,
  host_compiler_refused,
  missing_component,
  compiler_killed,
  time_limit,
  stub_called,
  stub_copied,
  stale_build,
  foreign_code,
  no_kernels,
  missing_architecture,
  library_not_reachable,
  no_driver,
  driver_too_old,
  no_code_for_gpu,
  no_launch,
};

}  // namespace cudaci
