#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// By this, a link-only stub is known in a file, and a call of one in a program's output. It is put
/// together at run time, or cuda-ci itself would pass for a stub.
inline std::string stub_mark() { return join({"is a stub of cuda-ci's", "link-only set-up"}, " "); }

inline std::string stub_message(const std::string& library) {
  return fmt::format("error: {} {}, and cannot run\nhint: set link-only to false\n", library,
                     stub_mark());
}

}  // namespace cudaci
