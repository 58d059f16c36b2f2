#pragma once

#include "model/package.hpp"

namespace cudaci {

/// The pin of a wheel's outline that comes with cuda-ci; empty if there is none.
std::string_view shipped_outline(const Package& wheel);

}  // namespace cudaci
