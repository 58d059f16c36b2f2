#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

/// What the headers of a 64-bit ELF file tell.
struct ElfFile {
  std::uint16_t type = 0;
  std::uint16_t machine = 0;
  Strings sections;
  /// For each of those, its offset and size.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> extents;
  /// The sonames of the libraries that it needs.
  Strings needed;
  /// The folders of its RPATH or RUNPATH.
  Strings run_paths;
  /// The dynamic loader, if it is a dynamic program.
  std::string interpreter;
  std::string soname;

  /// Nothing for any other file. A damaged one gives what can be read.
  static std::optional<ElfFile> read(const fs::path& path);
  /// Empty for any other file.
  static ElfFile of(const fs::path& path) { return read(path).value_or(ElfFile()); }
  static std::optional<ElfFile> parse(std::string_view bytes);
};

}  // namespace cudaci
