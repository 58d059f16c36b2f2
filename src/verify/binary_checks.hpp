#pragma once

#include "verify/suite.hpp"
#include "verify/verification.hpp"
namespace cudaci {

/// The checks of built files that need no GPU. Returns the device code that they hold.
std::vector<DeviceCode> check_binaries(const SuiteContext& context,
                                       const std::function<Cuobjdump()>& cuobjdump,
                                       Baseline& baseline, Verification& verification);

}  // namespace cudaci
