#pragma once

#include "model/version.hpp"
#include "store/store.hpp"

namespace cudaci {

// What NVIDIA's installer writes beside the packages' own files, and other tools look for.

/// By file name, the pkg-config files for these libraries ("cudart", "cublas"). They belong in
/// lib/pkgconfig, and name no absolute path.
std::map<std::string, std::string> pkg_config_files(const Version& release,
                                                    const Strings& libraries);

/// The text of version.json. `versions` are by component.
std::string version_json(const Version& release,
                         const std::map<std::string, std::string>& versions);

}  // namespace cudaci
