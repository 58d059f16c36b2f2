#pragma once

#include "config/load.hpp"

namespace cudaci {

/// An input of another CUDA action that ours takes too.
struct InputAlias {
  std::string name;
  /// Our name for it; empty if it is ignored.
  std::string option;
};
const std::vector<InputAlias>& input_aliases();

/// The inputs under our own names. A step that uses another action's names gets that action's
/// defaults: the math libraries, and set-up alone unless an input asks for a build or a check.
GivenValues read_action_inputs(std::string_view json, const Options& options, Secrets& secrets);

}  // namespace cudaci
