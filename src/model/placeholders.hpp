#pragma once

#include "model/toolchain.hpp"

namespace cudaci {

/// `text` with <cuda-ci.root>, <cuda-ci.arch> and their like filled in. Refuses an unknown one;
/// `setting` says for that message where the text stands.
std::string fill_placeholders(std::string_view text, const Toolchain& toolchain,
                              const std::string& setting);

}  // namespace cudaci
