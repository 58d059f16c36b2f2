#pragma once

#include "base/os/environment.hpp"
#include "model/products.hpp"

namespace cudaci {

// What a build folder tells of the builds in it.

/// Leaves word in the build folder that a build is under way, or that it has ended well.
void record_build_start(const fs::path& folder);
void record_build(const Products& output);
/// The last build in a folder; nothing if cuda-ci made none. Refuses one that did not succeed,
/// since its binaries are older than the sources.
std::optional<Products> read_build_record(const fs::path& folder);

}  // namespace cudaci
