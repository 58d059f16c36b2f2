#pragma once

#include "builders/build_system.hpp"

namespace cudaci {

/// `bazel VERB` with the flags for the toolchain and the remote services. The build and the tests
/// must get the same ones, or Bazel would build again.
Strings bazel_command(const std::string& verb, const BuildRequest& request,
                      const Toolchain& toolchain, const Environment& environment);
BuildSystem bazel_system();

}  // namespace cudaci
