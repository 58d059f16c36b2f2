#pragma once

#include "machine/python_environment.hpp"
#include "model/architecture.hpp"
#include "model/package.hpp"
#include "toolchain/root_layout.hpp"

namespace cudaci {

/// The NVIDIA wheels of a Python environment, and what they lack to be a toolchain.
struct PythonToolkit {
  /// Major and minor of its CUDA runtime.
  Version release;
  /// By component.
  std::map<std::string, InstalledWheel> wheels;
  /// Asks for the missing components from the release that the runtime belongs to; nothing if
  /// none are missing.
  std::optional<Request> missing;

  void add_to(RootLayout& layout) const;
};

/// By component, the environment's NVIDIA wheels for the major of `release`.
std::map<std::string, InstalledWheel> nvidia_wheels(const PythonEnvironment& python,
                                                    const Version& release);

/// Refuses an environment without a CUDA runtime, one that mixes releases, and one whose wheels
/// break a constraint in `wanted`.
PythonToolkit read_python_toolkit(const PythonEnvironment& python, const Wanted& wanted,
                                  const std::string& cuda_version);

}  // namespace cudaci
