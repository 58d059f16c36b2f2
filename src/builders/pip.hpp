#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

BuildSystem pip_system();

}  // namespace cudaci
