#pragma once

#include "base/text/secrets.hpp"
#include "model/products.hpp"
#include "toolchain/resolver.hpp"

namespace cudaci {

/// A build that was made on another machine, unpacked and checked.
struct Bundle {
  Products output;
  Version cuda_version;
  Architectures architectures;
  /// What it was built with; no packages if that was an adopted toolkit.
  Resolution resolution;
  /// The components whose libraries it loads.
  Wanted run_time_components;
  /// Its cuda-ci.yml; empty if it has none.
  fs::path config;
};

// A bundle is a tar file. Its first member is the manifest, and its second that file's SHA-256.
namespace bundle_format {

inline constexpr std::uint64_t k_version = 1;
inline constexpr const char* k_manifest = "manifest.json";
inline constexpr const char* k_manifest_hash = "manifest.sha256";
/// The folder with the libraries of a supplied compiler that the binaries load.
inline constexpr const char* k_run_time = "run-time";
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
