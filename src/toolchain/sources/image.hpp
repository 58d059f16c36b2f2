#pragma once

#include "toolchain/sources/source.hpp"

namespace cudaci {

Source image_source();

}  // namespace cudaci
