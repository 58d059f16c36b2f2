#pragma once

#include "bundle/bundle.hpp"

namespace cudaci {

/// What `build.prebuilt` names: a bundle, or else wheels.
struct Prebuilt {
  std::optional<Bundle> bundle;
  Products output;

  /// The same, with the tests' commands pointing at this machine's toolkit.
  Products with_toolkit(const fs::path& root) const;
};

/// Fetches, unpacks and checks it, under the build folder.
Prebuilt fetch_prebuilt(const std::string& address, const fs::path& project, const HttpClient& http,
                        const fs::path& build_folder);

/// A toolkit of only the libraries that a bundle loads, in the versions that it was built with.
Toolchain install_run_time(const Bundle& bundle, const Store& store, Resolver& resolver);

}  // namespace cudaci
