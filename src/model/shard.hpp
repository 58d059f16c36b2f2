#pragma once

#include <cstddef>

namespace cudaci {

struct Shard {
  /// Counts from 1.
  unsigned index = 1;
  unsigned count = 1;

  bool takes(std::size_t position) const { return position % count == index - 1; }
};

}  // namespace cudaci
