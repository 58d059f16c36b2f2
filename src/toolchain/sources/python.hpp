#pragma once

#include "toolchain/sources/source.hpp"

namespace cudaci {

Source python_source();

}  // namespace cudaci
