#pragma once

#include "verify/changes/code_graph.hpp"

namespace cudaci {

CodeGraph read_cubin(std::string_view bytes);

}  // namespace cudaci
