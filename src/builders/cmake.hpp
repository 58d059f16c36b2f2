#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

BuildSystem cmake_system();

}  // namespace cudaci
