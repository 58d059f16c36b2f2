#pragma once

#include "model/catalog.hpp"
#include "toolchain/resolver.hpp"
#include "toolchain/sources/python_toolkit.hpp"

namespace cudaci {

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
