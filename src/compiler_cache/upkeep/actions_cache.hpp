#pragma once

#include "base/os/environment.hpp"
#include "base/text/secrets.hpp"
#include "model/build_options.hpp"

namespace cudaci {

/// How the action keeps the compiler cache in GitHub's cache.
struct ActionsCache {
  /// Relative to the workspace, and so the same on every runner, which a hit needs.
  static constexpr const char* k_path = ".cuda-ci-cache";

  std::string key;
  /// The most specific first: this commit, its ancestors, the same request, the same job.
  Strings restore_keys;

  /// A poisoned entry must not reach a release, or a job that holds secrets.
  static bool is_sensitive(const Environment& environment);
  static bool is_wanted(const CacheOptions& cache, Switch enabled, const Environment& environment);
  /// The project is the environment's folder. `request` stands for the toolchain and the inputs.
  static ActionsCache make(const Environment& environment, const std::string& suffix,
                           const Secrets& secrets, const Strings& request, const Strings& commits);
};

}  // namespace cudaci
