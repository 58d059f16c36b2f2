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

// The rows of that table, each in a file of its own.
Source registry_source(PackageKind kind);
Source image_source();
Source python_source();
Source system_source();

// For toolkits whose files are installed elsewhere, or partly so.

/// Publishes a root for them.
void lay_out(Toolkit& toolkit, const Store& store, const RootLayout& layout);

/// Reads a toolkit's release and components from its files, and refuses one that is not what was
/// asked for. `place` names it in that message.
Toolkit describe_adopted(const ToolchainRequest& request, Toolkit toolkit,
                         const std::string& place);

/// A root of a Python's wheels, and of those packages of `resolution` that it has no wheel for.
Toolkit adopt_wheels(const ToolchainRequest& request, const Store& store, Resolver& resolver,
                     const PythonToolkit& installed, const Resolution& resolution);

/// The header and library folders of one install of cuDNN, NCCL or their like.
struct LibraryInstall {
  const Component* component = nullptr;
  fs::path include;
  fs::path lib;

  void add_to(RootLayout& layout) const;
};

/// Takes the first install that has both header and library: where the component's variables
/// point, then in or beside the toolkit, then in the system's folders. Refuses it if their
/// versions differ, or are not among `versions`.
LibraryInstall find_separate_library(const Component& component, const Specifier& versions,
                                     const fs::path& toolkit, const Environment& environment);

}  // namespace cudaci
