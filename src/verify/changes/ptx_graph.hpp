#pragma once

#include "verify/changes/code_graph.hpp"

namespace cudaci {

CodeGraph read_ptx(std::string_view text);
/// One kernel's statements, as its fingerprint has them.
std::string ptx_of_kernel(std::string_view text, const std::string& symbol);

}  // namespace cudaci
