#pragma once

#include "base/os/files.hpp"
#include "compiler_cache/lookup/compile_record.hpp"

namespace cudaci {

/// What the compiler cache stores behind an object, in the same file.
struct CacheEntry {
  CompileRecord record;
  /// The input lists of this compile's earlier variants, the latest first.
  Strings earlier_input_lists;

  void append_to(const fs::path& object) const;
  /// Cuts it off the end of a file, which is then the object alone. Nothing if it is damaged.
  static std::optional<CacheEntry> take_from(const fs::path& file);
};

}  // namespace cudaci
