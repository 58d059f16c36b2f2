#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// Compressed with zstd and written in Base64, to stand as one word in a text file.
std::string pack_text(std::string_view text);
/// Throws DamagedData, also for more than 64 MiB.
std::string unpack_text(std::string_view word);

}  // namespace cudaci
