#pragma once

#include <fnmatch.h>

#include "util/strings.hpp"
namespace cudaci {

/// Whether a name is one of the patterns, or matches one in which * and ? are wildcards.
/// Brackets stand for themselves, since the names of tests hold them.
inline bool matches_any(const Strings& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return ::fnmatch(replace_all(replace_all(pattern, "\\", "\\\\"), "[", "\\[").c_str(),
                     name.c_str(), 0) == 0;
  });
}

}  // namespace cudaci
