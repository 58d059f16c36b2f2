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

/// A variable of CMakeCache.txt in a build folder; empty if it has none.
std::string cache_value(const fs::path& folder, const std::string& name);

/// Empty unless the generator builds several configurations in one folder.
std::string configuration_of(const fs::path& folder);

/// What `ctest --show-only=json-v1` prints for a build folder.
Json list_ctest_tests(const fs::path& folder, const Strings& arguments,
                      const Environment& environment);

}  // namespace cudaci
