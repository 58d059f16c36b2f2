#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

/// All that a linker takes from a shared library.
struct LibraryInterface {
  struct Symbol {
    enum class Place : std::uint8_t { code, constant, data, thread, absolute, undefined };

    std::string name;
    Place place = Place::code;
    /// ELF's binding and type; by default a global function.
    std::uint8_t info = 0x12;
    /// Both only for data.
    std::uint64_t size = 0;
    std::uint64_t alignment = 0;
    std::string version;
    /// Of several versions, the one that a new link gets.
    bool is_default = true;
    /// Where the version of an undefined symbol comes from.
    std::string library;

    bool operator==(const Symbol&) const = default;
  };

  std::string soname;
  Strings needed;
  Strings run_paths;
  /// The versions that it defines.
  Strings versions;
  std::vector<Symbol> symbols;

  /// It has no symbols if the bytes are no shared library.
  static LibraryInterface of_library(std::string_view bytes);
  bool operator==(const LibraryInterface&) const = default;
};

/// A static library that takes the symbols in `shared` from elsewhere, and exports none of the
/// rest.
std::string archive_without(std::string archive, const std::set<std::string>& shared);

}  // namespace cudaci
