#pragma once

#include "base/net/http.hpp"
#include "base/text/secrets.hpp"
#include "launcher/protocol/compile_log.hpp"
#include "model/build_options.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "store/store.hpp"

namespace cudaci {

// cache.dir may be any folder of the user's, and ccache evicts whatever lies in folders with the
// names of its own, such as c and tmp.

/// `cache.dir`, or a folder inside it if that has other files where ccache would look.
fs::path compiler_cache_folder(const CacheOptions& options, const Store& store);

/// Removes the files that ccache and cuda-ci have made, by the form of their names.
void clear_compiler_cache(const CacheOptions& options, const Store& store);

/// Copies ccache's entries that were stored or used since then, and nothing else.
void copy_cache_entries(const fs::path& from, const fs::path& to,
                        fs::file_time_type since = fs::file_time_type::min());

}  // namespace cudaci
