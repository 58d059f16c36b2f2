#pragma once

#include "toolchain/resolver.hpp"

namespace cudaci {

/// The store entry that holds a package's unpacked files.
std::string entry_of(const Package& package);
Strings entries_of(const Packages& packages);

/// Downloads, checks and unpacks whichever packages the store lacks, all at once and biggest
/// first. Holds each of them against pruning.
void install_packages(const Store& store, Registries& registries, const Packages& packages);

/// Installs packages and lays them out as one root. Returns its store entry.
std::string install_root(const Store& store, Resolver& resolver, const std::string& cuda_version,
                         const Packages& packages);

/// Whole, or link-only.
bool is_installed(const Store& store, const Resolution& resolution, const LockFile& lock);

enum class InstallMode : std::uint8_t { whole, link_only };

/// Installs exactly these packages, as one root.
Toolkit install_toolkit(const Store& store, Resolver& resolver, const Resolution& resolution,
                        InstallMode mode = InstallMode::whole);

}  // namespace cudaci
