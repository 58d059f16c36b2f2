#pragma once

#include "util/environment.hpp"
namespace cudaci {

/// The hidden command that Bazel runs each test under: FOLDER SLOTS UUIDS one|all -- COMMAND...
inline constexpr const char* k_bazel_test_command = "__bazel-test";

/// Leases a slot or all GPUs, and runs the test with a launch record of its target's own.
int run_bazel_test(const Strings& arguments, Environment environment);
fs::path record_of_target(const fs::path& record, const std::string& label);

}  // namespace cudaci
