#pragma once

#include "build/build_output.hpp"
#include "build/build_runner.hpp"
namespace cudaci {

void build_with_cmake(const BuildRunner& runner, BuildOutput& output);

/// What `ctest --show-only=json-v1` prints for a build folder.
Json list_ctest_tests(const fs::path& folder, const Strings& arguments,
                      const Environment& environment);

}  // namespace cudaci
