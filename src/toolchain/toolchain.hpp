#pragma once

#include "packages/package.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/compatibility.hpp"
namespace cudaci {

/// A toolkit root on disk, as a source delivers it.
struct Toolkit {
  fs::path root;
  /// "wheels", "archives", "container", "python" or "system"
  std::string source;
  /// Empty until it is read from nvcc, where the source does not tell.
  std::string cuda_version;
  /// By short name.
  std::map<std::string, std::string> components;
  /// The same wherever the store is.
  std::string identity;
  /// The pinned files behind it, and the tools that go with them; empty for an adopted toolkit.
  Resolution resolution;

  fs::path nvcc() const { return root / "bin/nvcc"; }
};

/// A checked toolkit with all that a build needs to know beside it.
struct Toolchain : Toolkit {
  std::optional<HostCompiler> host_compiler;
  /// What `arch` asks for; empty if the project decides.
  Architectures architectures;
  /// For consumers that cannot do without: those, else the GPUs present, else the usual ones.
  Architectures architectures_or_default;
  /// Those, as far as PyTorch accepts them.
  Architectures torch_architectures;
};

}  // namespace cudaci
