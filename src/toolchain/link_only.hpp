#pragma once

#include "base/net/download.hpp"
#include "packages/wheel_outline.hpp"
#include "toolchain/resolver.hpp"

namespace cudaci {

/// A wheel of a library. The compiler, the runtime and the tools are always whole.
bool can_be_link_only(const Package& package);

/// Marks those that can, each with its pin. Returns their components.
Strings mark_link_only(Packages& packages, const LockFile& lock);

/// Downloads a whole wheel into `scratch`, checks it, and outlines it.
WheelOutline outline_wheel(const Package& wheel, Registries& registries, const fs::path& scratch,
                           TransferProgress* progress = nullptr);

/// Writes the headers and stubs of a marked package into an empty folder.
TreeListing fetch_link_only(const fs::path& folder, Registries& registries, const Package& wheel,
                            TransferProgress& progress);

}  // namespace cudaci
