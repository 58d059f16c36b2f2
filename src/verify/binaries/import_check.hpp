#pragma once

#include "verify/binaries/binary_request.hpp"

namespace cudaci {

/// Imports each module of `build.import` in a fresh process, outside the source folder.
Check check_imports(const BinaryRequest& request, const GpuProbe& gpus);

}  // namespace cudaci
