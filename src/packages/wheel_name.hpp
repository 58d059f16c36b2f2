#pragma once

#include <optional>

#include "packages/platform.hpp"
#include "util/strings.hpp"

namespace cudaci {

/// Lower case, with every run of "-_." as one dash (PEP 503).
std::string normalize_package_name(std::string_view name);

/// What a wheel's file name says about it.
struct WheelName {
  std::string package;
  Version version;
  Strings platform_tags;
  bool needs_python_abi = false;

  static std::optional<WheelName> parse(std::string_view file);
  bool runs_on(const Platform& platform) const;
  /// NVIDIA reserves names with empty 0.0.x packages.
  bool is_placeholder() const { return version.starts_with({0, 0}); }
};

}  // namespace cudaci
