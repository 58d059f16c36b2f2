#pragma once

#include "store/store.hpp"

namespace cudaci {

/// Copies this program into the store with the libraries that it needs beyond glibc, so that it
/// runs in a container that has none of them. Returns the copy's path.
fs::path copy_self_into(const Store& store);

}  // namespace cudaci
