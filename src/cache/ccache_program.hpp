#pragma once

#include "toolchain/supply.hpp"
namespace cudaci {

/// The ccache on PATH if it is new enough, else the pinned build from the store. If neither can
/// be had, it warns and gives an empty path.
fs::path obtain_ccache(const Plan& plan, const Supply& supply);

}  // namespace cudaci
