#pragma once

#include "machine/python_environment.hpp"
#include "model/build_options.hpp"
#include "model/check.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/scheduler/scheduler.hpp"

namespace cudaci {

/// Leases a slot or all GPUs, and runs the test with a launch record of its target's own.
int run_bazel_test(const Strings& arguments, Environment environment);
fs::path record_of_target(const fs::path& record, const std::string& label);

}  // namespace cudaci
