#pragma once

#include "compiler_command/compiler_command.hpp"

namespace cudaci {

/// The files that a link reads: those that it names, and the libraries that its -l options and
/// nvcc's own lead to.
Paths link_inputs(const CompilerCommand& command);

}  // namespace cudaci
