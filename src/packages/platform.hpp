#pragma once

#include <string>
#include <vector>

#include "packages/version.hpp"

namespace cudaci {

/// A kind of Linux machine that packages are chosen for.
struct Platform {
  /// "x86_64" or "aarch64"
  std::string machine;
  Version glibc;

  static Platform host();
  /// Both supported machines, with this one's glibc.
  static std::vector<Platform> all();

  /// As in the lock file: "linux-x86_64".
  std::string name() const { return "linux-" + machine; }
  /// NVIDIA calls Arm servers "sbsa"; its "aarch64" means Jetson.
  std::string nvidia_machine() const { return machine == "aarch64" ? "sbsa" : machine; }
  /// The folder under a toolkit's targets/.
  std::string target_folder() const { return nvidia_machine() + "-linux"; }
};

}  // namespace cudaci
