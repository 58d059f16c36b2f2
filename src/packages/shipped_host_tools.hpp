#pragma once

#include "packages/lock_file.hpp"

namespace cudaci {

/// Those that come with this release of cuda-ci.
const HostToolPins& shipped_host_tools();

}  // namespace cudaci
