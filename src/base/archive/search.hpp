#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

/// Whether `text` occurs in a file, or in what the file holds if it is compressed or an archive of
/// any kind that libarchive reads, also one inside another.
bool file_or_archive_contains(const fs::path& path, std::string_view text);

}  // namespace cudaci
