#pragma once

#include "machine/python_environment.hpp"
#include "model/build_options.hpp"
#include "model/check.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/scheduler/scheduler.hpp"

namespace cudaci {

/// Gives a test its RESOURCE_GROUPS from the `specification` that a fixture generates, in CTest's
/// variables. Such tests run one at a time. GPUs are not among them, since leases give those.
void allocate_resources(TestProcess& test, const Json& groups, const fs::path& specification);

}  // namespace cudaci
