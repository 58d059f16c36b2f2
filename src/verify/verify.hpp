#pragma once

#include "build/build_output.hpp"
#include "toolchain/setup.hpp"
#include "verify/verification.hpp"
namespace cudaci {

/// The verify stage. It adds to `verification` as it goes, so that an error loses no result.
void verify_build(const Plan& plan, Supply& supply, const Setup& setup, const BuildOutput& build,
                  Verification& verification);

/// The check that says why this runner has no GPU to use; nothing if it has one.
std::optional<Check> missing_gpu(const Machine& machine);

}  // namespace cudaci
