#pragma once

#include "toolchain/sources/source.hpp"

namespace cudaci {

Source system_source();

}  // namespace cudaci
