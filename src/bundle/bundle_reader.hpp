#pragma once

#include "bundle/bundle.hpp"

namespace cudaci {

/// Unpacks a bundle into an empty folder, and checks every file. Throws DamagedData.
Bundle unpack_bundle(ByteSource& source, const fs::path& folder, std::uint64_t size_limit);

}  // namespace cudaci
