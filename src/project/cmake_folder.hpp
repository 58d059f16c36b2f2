#pragma once

#include "base/os/environment.hpp"
#include "model/products.hpp"

namespace cudaci {

/// A variable of CMakeCache.txt in a build folder; empty if it has none.
std::string cache_value(const fs::path& folder, const std::string& name);

/// Empty unless the generator builds several configurations in one folder.
std::string configuration_of(const fs::path& folder);

/// What `ctest --show-only=json-v1` prints for a build folder.
Json list_ctest_tests(const fs::path& folder, const Strings& arguments,
                      const Environment& environment);

}  // namespace cudaci
