#pragma once

#include "util/json.hpp"
namespace cudaci {

// A bundle is a tar file. Its first member is the manifest, and its second that file's SHA-256.
namespace bundle_format {

inline constexpr std::uint64_t k_version = 1;
inline constexpr const char* k_manifest = "manifest.json";
inline constexpr const char* k_manifest_hash = "manifest.sha256";
/// In the tests' commands, these stand for folders that are elsewhere when it is verified.
inline constexpr const char* k_root_mark = "${bundle}";
inline constexpr const char* k_toolkit_mark = "${toolkit}";

/// Applies `change` to every string in a value.
inline void change_strings(Json& value,
                           const std::function<std::string(const std::string&)>& change) {
  if (value.is_string()) {
    value = change(value.get<std::string>());
  } else if (value.is_structured()) {
    for (auto& child : value) {
      change_strings(child, change);
    }
  }
}

}  // namespace bundle_format

}  // namespace cudaci
