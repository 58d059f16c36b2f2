#pragma once

#include "base/net/http.hpp"
#include "base/text/secrets.hpp"
#include "launcher/protocol/compile_log.hpp"
#include "model/build_options.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "store/store.hpp"

namespace cudaci {

/// Each address of `cache.remote` with its properties, in the spelling that every ccache reads.
Strings remote_entries(std::string_view text);

/// Those that this ccache can use, read-only if that is wanted. It warns of the others.
std::string remote_storage(const CacheOptions& cache, const fs::path& ccache,
                           const Environment& environment);

}  // namespace cudaci
