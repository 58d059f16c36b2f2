#pragma once

#include "config/settings.hpp"
#include "util/files.hpp"

namespace cudaci {

// cache.dir may be any folder of the user's, and ccache evicts whatever lies in folders with the
// names of its own, such as c and tmp.

/// `cache.dir`, or a folder inside it if that has other files where ccache would look.
fs::path compiler_cache_folder(const Settings& settings);

/// Removes the files that ccache and cuda-ci have made, by the form of their names.
void clear_compiler_cache(const Settings& settings);

}  // namespace cudaci
