#pragma once

#include "config/settings.hpp"
namespace cudaci {

inline constexpr const char* k_config_file_name = "cuda-ci.yml";

/// A flag or an action input.
struct GivenValue {
  /// The option's name, such as "build-preset".
  std::string name;
  std::string value;
  /// For messages: "--build-preset".
  std::string origin;
};
using GivenValues = std::vector<GivenValue>;

/// Changes to the folder that `working-directory` names, if any.
void enter_project(const GivenValues& given, const Environment& environment);

/// Merges the defaults, the config file, the variables and `given`, in rising precedence, for the
/// project in the current folder. `fallback_config` is read if the project has no config.
Settings load_settings(const GivenValues& given, const Environment& environment,
                       const fs::path& fallback_config = {});

}  // namespace cudaci
