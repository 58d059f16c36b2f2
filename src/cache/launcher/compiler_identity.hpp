#pragma once

#include "cache/launcher/compile_call.hpp"

namespace cudaci::launcher {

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

// Hashing a compiler takes a while, so the result is kept under `notes` until a file changes.

CompilerIdentity identify_nvcc(const fs::path& nvcc, const fs::path& notes);
CompilerIdentity identify_host_compiler(const fs::path& compiler, const Strings& system_flags,
                                        const Environment& environment, const fs::path& notes);

/// By its name: nvcc, nvcc.real or nvcc-13.0.
bool is_nvcc_program(const fs::path& compiler);
/// A script such as Kokkos's nvcc_wrapper, which takes a host compiler's options and starts nvcc.
bool wraps_nvcc(const fs::path& compiler);

/// The program that a name means, past ccache's and our own stand-ins; empty if there is none.
fs::path find_real_compiler(const std::string& name, const Environment& environment);

}  // namespace cudaci::launcher
