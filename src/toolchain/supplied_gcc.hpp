#pragma once

#include "toolchain/host_tools.hpp"

namespace cudaci {

/// Writes what turns conda-forge's GCC into one that works from any folder, finds the system's
/// libraries, and makes programs for glibc 2.28.
void adapt_gcc(const PrefixFiles& files, CxxLibrary cxx_library, RootWriter& writer);

}  // namespace cudaci
