#pragma once

#include "toolchain/sources/source.hpp"

namespace cudaci {

Source registry_source(PackageKind kind);

}  // namespace cudaci
