#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

BuildSystem command_system();

}  // namespace cudaci
