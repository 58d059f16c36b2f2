#pragma once

#include "base/os/environment.hpp"
#include "model/catalog.hpp"

/// Reads from a toolkit's files what it really holds.
namespace cudaci {

/// The version that a component's header in `include` states; nothing if there is none.
std::optional<Version> header_version(const Component& component, const fs::path& include);
/// The version of a library file, as far as its name or contents tell.
std::optional<Version> library_version(const Component& component, const fs::path& library);

/// The major and minor that the runtime's header states.
std::optional<Version> runtime_release(const fs::path& root);

/// nvcc's version, such as 13.0.88. Refuses a compiler, parts and runtime headers that do not
/// belong to one release.
Version check_one_release(const fs::path& root, const Environment& environment);

/// The components under a toolkit root. Those without a version of their own get `release`.
std::map<std::string, std::string> installed_components(const fs::path& root,
                                                        const Version& release);

/// The compute capabilities that the root's nvcc can compile for, in rising order.
std::vector<unsigned> supported_capabilities(const fs::path& root, const Environment& environment);

}  // namespace cudaci
