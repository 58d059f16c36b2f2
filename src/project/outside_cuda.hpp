#pragma once

#include "launcher/protocol/compile_log.hpp"
#include "model/toolchain.hpp"

namespace cudaci {

// The compiler, the linker and CMake fall back on the machine's own CUDA for what ours lacks. Each
// of these warns once for each component that they took from there.

void warn_of_outside_headers(const std::vector<CompileEvent>& compiles, const Toolchain& toolchain);
void warn_of_outside_libraries(const Paths& binaries, const Toolchain& toolchain);

/// A static library becomes part of the product, so one of another CUDA release fails the build.
void refuse_other_releases_libraries(const std::vector<CompileEvent>& compiles,
                                     const Toolchain& toolchain);

}  // namespace cudaci
