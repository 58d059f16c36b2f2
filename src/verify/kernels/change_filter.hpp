#pragma once

#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

/// Whether any of the changed files can alter a check's result. In doubt it can.
/// All paths in `changed` and `dependencies` are relative to `project`.
bool change_reaches(const KernelSpec& spec, const Paths& dependencies, const Paths& changed,
                    const fs::path& project);

}  // namespace cudaci
