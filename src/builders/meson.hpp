#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

BuildSystem meson_system();

}  // namespace cudaci
