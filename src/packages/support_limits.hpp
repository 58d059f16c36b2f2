#pragma once

#include <future>

#include "base/text/error.hpp"
#include "packages/archive_site.hpp"
#include "packages/index.hpp"

namespace cudaci {

/// A library's versions from some point on need more than the CUDA release itself does. No
/// package's metadata says so.
struct SupportLimit {
  std::string component;
  /// The versions that run wherever the release does.
  Specifier fitting;
  /// What the others need: "driver 615 or later".
  std::string need;
};

/// The limits for a release whose code is to run from `oldest_gpu` on; 0 means on all its GPUs.
std::vector<SupportLimit> support_limits(const Version& release, unsigned oldest_gpu);

}  // namespace cudaci
