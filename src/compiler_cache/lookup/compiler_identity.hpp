#pragma once

#include "compiler_cache/lookup/compile_job.hpp"

namespace cudaci {

// Hashing a compiler takes a while, so the result is kept under `memos` until a file changes.

CompilerIdentity identify_nvcc(const fs::path& nvcc, const fs::path& memos);
CompilerIdentity identify_host_compiler(const fs::path& compiler, const Strings& system_flags,
                                        const Environment& environment, const fs::path& memos);

}  // namespace cudaci
