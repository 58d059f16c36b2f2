#pragma once

#include "base/os/process.hpp"

namespace cudaci {

struct CompilerIdentity {
  /// A hash of the contents of every program that takes part; empty if they cannot be found.
  std::string hash;
  /// Where it looks for headers unasked.
  Strings include_folders;
  bool maps_macro_paths = true;
  bool is_gcc = false;
  /// It starts another compiler, by rules of its own, as a script or mpicxx does.
  bool is_wrapper = false;
};

// Hashing a compiler takes a while, so the result is kept under `memos` until a file changes.

CompilerIdentity identify_nvcc(const fs::path& nvcc, const fs::path& memos);
CompilerIdentity identify_host_compiler(const fs::path& compiler, const Strings& system_flags,
                                        const Environment& environment, const fs::path& memos);

}  // namespace cudaci
