#pragma once

#include "base/formats/json.hpp"
#include "base/os/files.hpp"
#include "model/kernel_changes.hpp"
#include "verify/changes/code_image.hpp"

namespace cudaci {

/// The share of a multiprocessor's warps, in percent, that a kernel can fill with its best block
/// size, or with `block_limit` threads if that is not 0. Nothing for an unknown architecture.
std::optional<std::uint64_t> theoretical_occupancy(unsigned target, std::uint64_t registers,
                                                   std::uint64_t shared, std::uint64_t block_limit);

}  // namespace cudaci
