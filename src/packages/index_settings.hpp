#pragma once

#include "base/os/environment.hpp"

namespace cudaci {

/// From the strongest to the weakest.
inline constexpr std::array k_main_index_variables{"PIP_INDEX_URL", "UV_DEFAULT_INDEX",
                                                   "UV_INDEX_URL"};

/// Where wheels come from. Each is a URL or a folder.
struct IndexPlaces {
  /// The first that lists a name owns it, as in uv.
  Strings indexes;
  /// Flat lists of wheels, which add to what that index has.
  Strings links;

  Strings all() const;
};

/// What pip's and uv's variables and config files say on reaching indexes, as the variables that
/// would say the same. The environment's own win.
Variables index_settings(const Environment& environment);

/// By those settings, and else the built-in index.
IndexPlaces index_places(const Environment& environment);

}  // namespace cudaci
