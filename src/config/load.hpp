#pragma once

#include "base/text/secrets.hpp"
#include "config/option.hpp"
#include "config/option_table.hpp"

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

/// Merges the defaults, the config file, the variables and `given`, in rising precedence. The
/// project is in the folder of `start`, unless `working-directory` names another. `fallback_config`
/// is read if it has no config. Each value's secrets are added to `secrets` before it can be
/// refused.
Settings load_settings(const GivenValues& given, const Environment& start, const Choices& choices,
                       Secrets& secrets, const fs::path& fallback_config = {});

/// The variable in which action.yml passes all its inputs, as one JSON object.
inline constexpr const char* k_inputs_variable = "CUDA_CI_INPUTS";

}  // namespace cudaci
