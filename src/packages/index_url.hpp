#pragma once

#include "util/environment.hpp"

namespace cudaci {

/// The index that pip's or uv's variables name, else pip's config files, else the built-in one.
std::string default_index_url(const Environment& environment);

}  // namespace cudaci
