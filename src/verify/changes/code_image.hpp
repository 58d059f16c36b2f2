#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// One cubin or PTX module, in a file that stays mapped.
struct CodeImage {
  enum class Packing : std::uint8_t { none, lz4, zstd };

  /// "sm_90a", or "compute_90" for PTX.
  std::string arch;
  std::string_view stored;
  Packing packing = Packing::none;
  std::uint64_t size = 0;

  bool is_ptx() const { return arch.starts_with("compute_"); }
  /// Uses `buffer` if it is compressed. Throws DamagedData.
  std::string_view unpack(std::string& buffer) const;
};

/// Those of a fat binary, or a cubin or PTX file as the only one. PTX is left out where the machine
/// code that was made from it is there.
std::vector<CodeImage> images_in(std::string_view bytes);

}  // namespace cudaci
