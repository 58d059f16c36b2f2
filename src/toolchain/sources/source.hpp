#pragma once

#include "model/catalog.hpp"
#include "toolchain/resolver.hpp"
#include "toolchain/sources/python_toolkit.hpp"

namespace cudaci {

struct Source;

/// What is asked of a toolchain.
struct ToolchainRequest {
  const Source& source;
  /// "13.0", "latest", "torch", or empty.
  std::string cuda_version;
  Wanted components;
  ArchitectureChoices arch;
  /// The setting `toolkit-image`.
  std::string image;
  Environment environment;
  PythonChoice python;
  /// What is built is loaded beside PyTorch; and PyTorch's own build helpers compile it.
  bool runs_beside_torch = false;
  bool builds_with_torch = false;
  ToolNeeds tools;
  /// Libraries that have to be downloaded become stubs.
  bool link_only = false;
  bool quick = false;

  /// With PyTorch's release in place of "torch".
  std::string asked_version() const {
    return cuda_version == "torch" ? python.inspect().torch_cuda_version().text() : cuda_version;
  }
};

/// One way to come by a toolkit.
struct Source {
  std::string name;
  Toolkit (*obtain)(const ToolchainRequest& request, const Store& store, Resolver& resolver);
  /// What it needs from the registries, if anything. That is what a lock pins.
  std::optional<Request> (*packages)(const ToolchainRequest& request) = nullptr;
  /// Set if it installs a whole toolkit from there.
  std::optional<PackageKind> installs;
};

const std::vector<Source>& all_sources();
/// `name` must be in the table. Inside an image that has a toolkit, "auto" means that one.
const Source& choose_source(const std::string& name, const Environment& environment);

}  // namespace cudaci
