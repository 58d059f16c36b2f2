#pragma once

#include "config/settings.hpp"
#include "util/git.hpp"
namespace cudaci {

/// How the action keeps the compiler cache in GitHub's cache.
struct ActionsCache {
  /// Relative to the workspace, and so the same on every runner, which a hit needs.
  static constexpr const char* k_path = ".cuda-ci-cache";

  std::string key;
  /// The most specific first: this commit, its ancestors, the same toolchain, the same job.
  Strings restore_keys;

  static bool is_wanted(const Settings& settings, const Environment& environment);
  /// `toolchain` stands for the toolkit, the host compiler and the architectures.
  static ActionsCache make(const Settings& settings, const Environment& environment,
                           const Strings& toolchain, const Strings& commits);
};

}  // namespace cudaci
