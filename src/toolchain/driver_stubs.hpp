#pragma once

#include "store/store.hpp"
#include "toolchain/exports.hpp"

namespace cudaci {

/// Where the loader would find no driver, exports a folder with the toolkit's stubs under the
/// driver's sonames. Only links, builds and tests that ask for no GPU get it on LD_LIBRARY_PATH.
void export_driver_stubs(Exports& exports, const Toolkit& toolkit, const Store& store);

}  // namespace cudaci
