#pragma once

#include "plan/plan.hpp"
#include "verify/check.hpp"
namespace cudaci {

/// Imports each module of `build.import` in a fresh process, outside the source folder.
Check check_imports(const Plan& plan, const fs::path& toolkit, const Environment& environment);

}  // namespace cudaci
