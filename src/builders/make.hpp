#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

BuildSystem make_system();

}  // namespace cudaci
