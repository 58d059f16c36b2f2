#pragma once

#include "build/bundle.hpp"
#include "toolchain/supply.hpp"
namespace cudaci {

/// What `build.prebuilt` names: a bundle, or else wheels.
struct Prebuilt {
  std::optional<Bundle> bundle;
  BuildOutput output;
};

/// Fetches, unpacks and checks it, under the build folder.
Prebuilt fetch_prebuilt(const Plan& plan, const HttpClient& http, const fs::path& build_folder);

/// A toolkit of only the libraries that a bundle loads, in the versions that it was built with.
Toolchain install_run_time(const Bundle& bundle, Supply& supply);

}  // namespace cudaci
