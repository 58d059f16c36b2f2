#pragma once

#include "base/os/environment.hpp"

namespace cudaci {

/// What cuda-ci must know of a configure preset, with what it inherits.
struct CmakePreset {
  /// Empty where the preset leaves them open.
  fs::path binary_folder;
  std::string generator;
  std::string cuda_compiler;

  /// Refuses an unknown name, with the nearest.
  static CmakePreset read(const fs::path& project, const std::string& name,
                          const Environment& environment);
};

}  // namespace cudaci
