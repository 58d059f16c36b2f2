#pragma once

#include "builders/build_runner.hpp"
#include "environment/setup.hpp"

namespace cudaci {

/// CMake, as new as the project's top file and the presets in use ask.
ToolNeeds cmake_tools(const BuildOptions& options, const Environment& environment);

}  // namespace cudaci
