#pragma once

#include "compiler_cache/lookup/include_facts.hpp"

namespace cudaci {

/// All that is kept with an object file.
struct CompileRecord {
  int exit_code = 0;
  std::uint64_t milliseconds = 0;
  // With paths aliased, like those in the facts.
  std::string out;
  std::string err;
  std::string dependencies;
  IncludeFacts facts;

  bool can_be_reused() const { return exit_code == 0 && facts.unprovable.empty(); }

  std::string pack() const;
  static std::optional<CompileRecord> unpack(std::string_view packed);
};

}  // namespace cudaci
