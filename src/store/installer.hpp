#pragma once

#include "packages/resolver.hpp"
#include "store/store.hpp"
#include "util/download.hpp"

namespace cudaci {

/// The store entry that holds a package's unpacked files.
std::string entry_of(const Package& package);
Strings entries_of(const Packages& packages);

/// Downloads, checks and unpacks whichever packages the store lacks, all at once and biggest
/// first. Holds each of them against pruning.
void install_packages(const Store& store, Registries& registries, const Packages& packages);

/// Runs `unpack` on a download, and then reads the rest, which checks the hash. If the bytes
/// make no sense, a wrong hash is reported first, since it is the cause.
void unpack_download(const HttpClient& http, const DownloadRequest& request,
                     const std::function<void(ByteSource&)>& unpack);

}  // namespace cudaci
