#pragma once

#include <filesystem>

#include "base/text/strings.hpp"

namespace cudaci {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// True if `path` is `folder` or lies under it, by their names alone.
inline bool is_within(const fs::path& path, const fs::path& folder) {
  const std::string& name = path.native();
  const std::string& prefix = folder.native();
  return !prefix.empty() && name.starts_with(prefix) &&
         (name.size() == prefix.size() || prefix.back() == '/' || name[prefix.size()] == '/');
}

/// `path` made absolute against `base`, with no dots or trailing slash. Links are kept.
inline fs::path absolute_from(const fs::path& base, const fs::path& path) {
  const fs::path result = (base / path).lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

}  // namespace cudaci
