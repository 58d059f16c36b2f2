#pragma once

#include "builders/build_runner.hpp"

namespace cudaci {

/// Runs `build.after`, and makes the products what it leaves.
void run_after_build(const BuildRunner& runner, Products& output);

}  // namespace cudaci
