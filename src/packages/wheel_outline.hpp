#pragma once

#include "base/archive/tree_writer.hpp"
#include "base/elf/library_interface.hpp"

namespace cudaci {

/// What a link-only set-up needs of a wheel: where its other files lie, and the interface of each
/// shared library. It is made from a whole wheel whose hash has matched, and so vouches for a part.
struct WheelOutline {
  /// Whole members, one after another.
  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::string sha256;

    bool operator==(const Range&) const = default;
  };

  std::vector<Range> ranges;
  /// By the member's name, for those of the ranges that are programs or links.
  std::map<std::string, std::uint32_t> modes;
  std::map<std::string, LibraryInterface> libraries;

  // All of these throw DamagedData.

  /// Each library is unpacked into `scratch` in turn.
  static WheelOutline of_wheel(std::string_view wheel, const fs::path& scratch);
  static WheelOutline from_pin(std::string_view pin);
  /// One word, for the lock.
  std::string pin() const;
  /// Writes the files and the stubs. `contents` has the bytes of each range.
  TreeListing write(const Strings& contents, const fs::path& folder) const;

  bool operator==(const WheelOutline&) const = default;
};

}  // namespace cudaci
