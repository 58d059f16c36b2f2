#pragma once

#include "base/net/http.hpp"
#include "base/text/secrets.hpp"
#include "compiler/compile_log.hpp"
#include "model/build_options.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "store/store.hpp"

namespace cudaci {

/// The compiler cache as one toolchain uses it.
struct CompilerCache {
  fs::path folder;
  /// Empty if compiles are not cached.
  fs::path ccache;

  bool is_on() const { return !ccache.empty(); }
};

/// A size as ccache reads it.
std::string ccache_size(std::uint64_t bytes);

/// Drops what has not been used for `unused_seconds` (if not 0), and then what passes the size
/// limit, JIT caches included. Trouble is only a warning.
void trim_compiler_cache(const CompilerCache& cache, std::uint64_t size_limit,
                         std::uint64_t unused_seconds, const Environment& environment);

// cache.dir may be any folder of the user's, and ccache evicts whatever lies in folders with the
// names of its own, such as c and tmp.

/// `cache.dir`, or a folder inside it if that has other files where ccache would look.
fs::path compiler_cache_folder(const CacheOptions& options, const Store& store);

/// Removes the files that ccache and cuda-ci have made, by the form of their names.
void clear_compiler_cache(const CacheOptions& options, const Store& store);

struct CcacheRequest {
  const CacheOptions& cache;
  HttpOptions http;
  const Environment& environment;
  const Secrets& secrets;
  std::string conda_url;
  /// Installs conda-forge's; gives an empty path if that has none for this platform.
  std::function<fs::path(const HttpClient&)> supply;
};

/// The ccache on PATH if it is new enough, else a pinned one from the store. If neither can
/// be had, it warns and gives an empty path.
fs::path obtain_ccache(const CcacheRequest& request, const Store& store);

/// Each address of `cache.remote` with its properties, in the spelling that every ccache reads.
Strings remote_entries(std::string_view text);

/// Those that this ccache can use, read-only if that is wanted. It warns of the others.
std::string remote_storage(const CacheOptions& cache, const fs::path& ccache,
                           const Environment& environment);

fs::path jit_cache_folder(const fs::path& compiler_cache, const std::string& toolchain);

void drop_other_jit_caches(const fs::path& compiler_cache, const std::string& toolchain);

/// Drops the oldest until they take at most half of the cache's size limit. Returns their size.
std::uint64_t trim_jit_caches(const fs::path& compiler_cache, std::uint64_t size_limit);

/// Copies ccache's entries that were stored or used since then, and nothing else.
void copy_cache_entries(const fs::path& from, const fs::path& to,
                        fs::file_time_type since = fs::file_time_type::min());

}  // namespace cudaci
