#pragma once

#include "config/load.hpp"
namespace cudaci {

/// The variable in which action.yml passes all its inputs, as one JSON object.
inline constexpr const char* k_inputs_variable = "CUDA_CI_INPUTS";

/// An input of another CUDA action that ours takes too.
struct InputAlias {
  std::string name;
  /// Our name for it; empty if it is ignored.
  std::string option;
};
const std::vector<InputAlias>& input_aliases();

/// The inputs under our own names. A step that uses another action's names gets that action's
/// defaults: set-up alone, with the math libraries.
GivenValues read_action_inputs(std::string_view json);

}  // namespace cudaci
