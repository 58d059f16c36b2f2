#pragma once

#include "base/net/http.hpp"
#include "base/text/secrets.hpp"
#include "launcher/protocol/compile_log.hpp"
#include "model/build_options.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "store/store.hpp"

namespace cudaci {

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

}  // namespace cudaci
