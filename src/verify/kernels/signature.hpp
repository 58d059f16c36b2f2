#pragma once

#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

/// The symbol of the kernel that an entry names in its image. Refuses the entry if there is no
/// such kernel, or if its arguments are not the kernel's parameters in number, size and type.
std::string resolve_kernel(const KernelSpec& spec, const fs::path& image,
                           const Cuobjdump& cuobjdump);

}  // namespace cudaci
