#pragma once

#include "config/load.hpp"

namespace cudaci {

/// How cuda-ci was started.
struct Invocation {
  Strings arguments;
  /// In the folder that it was started in.
  Environment environment;
  /// It grows as settings are read.
  Secrets& secrets;
  /// The flags, or the action's inputs.
  GivenValues given;

  /// `fallback_config` is read if the project has no config.
  Settings read_settings(const fs::path& fallback_config = {}) const;
};

/// The option table, for its names and help.
const Options& all_options();

}  // namespace cudaci
