#pragma once

#include "base/os/resources.hpp"
#include "base/os/system.hpp"
#include "model/build_options.hpp"

namespace cudaci {

/// Keeps what the user chose, in a setting or a usual variable, and sizes the rest so that jobs
/// times threads fits the cores and 4 GiB a compiler.
Parallelism size_parallelism(const Resources& resources, const Parallelism& asked,
                             const Environment& environment);

}  // namespace cudaci
