#pragma once

#include "machine/python_environment.hpp"
#include "model/architecture.hpp"
#include "model/package.hpp"
#include "toolchain/root_layout.hpp"

namespace cudaci {

/// The CUDA that an installed PyTorch came with.
struct TorchToolkit {
  Version release;
  /// Its runtime and libraries, by component. The compiler and CCCL are never among them, since
  /// PyTorch does not pin those.
  std::map<std::string, InstalledWheel> wheels;

  /// Nothing if the environment has no PyTorch for CUDA.
  static std::optional<TorchToolkit> read(const PythonEnvironment& python);
};

/// Each architecture that the PyTorch in one of `package_folders` refuses is replaced by the
/// nearest that runs on the same GPU, or left out if there is none. Without a PyTorch, only f is
/// dropped.
Architectures architectures_for_torch(const Architectures& asked, const Paths& package_folders);

}  // namespace cudaci
