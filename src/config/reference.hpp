#pragma once

#include "config/option.hpp"

namespace cudaci {

/// The JSON Schema of cuda-ci.yml.
std::string config_schema(const Options& options);
/// The `inputs:` block of action.yml.
std::string action_inputs_block(const Options& options);
/// docs/settings.md
std::string settings_page(const Options& options);

}  // namespace cudaci
