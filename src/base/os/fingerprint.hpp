#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

// Fast 128-bit hashes, as 32 hex digits, for names and cache keys. They prove nothing about
// downloads: see sha256.hpp.

std::string fingerprint(std::string_view bytes);
std::string fingerprint_fields(const Strings& fields);
std::string fingerprint_file(const fs::path& path);

/// 16 hex digits, for folder names.
std::string short_fingerprint(const Strings& fields);
/// Changes whenever the file is replaced or written to; empty if there is no such file.
std::string change_stamp(const fs::path& path);
/// 32 unpredictable hex digits.
std::string random_token();

}  // namespace cudaci
