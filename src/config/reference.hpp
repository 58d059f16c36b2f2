#pragma once

#include <string>
namespace cudaci {

// Texts that are generated from the option table.

/// The JSON Schema of cuda-ci.yml.
std::string config_schema();
/// The `inputs:` block of action.yml.
std::string action_inputs_block();
/// docs/settings.md
std::string settings_page();

}  // namespace cudaci
