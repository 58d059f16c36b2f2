#pragma once

#include "util/files.hpp"
#include "util/strings.hpp"
namespace cudaci {

/// A message about a line of a file.
struct Annotation {
  bool is_error = true;
  fs::path file;
  unsigned line = 0;
  std::string message;

  bool operator==(const Annotation&) const = default;
};
using Annotations = std::vector<Annotation>;

/// Reads a line of nvcc's, GCC's, Clang's or CMake's output. The file is as it was written.
std::optional<Annotation> parse_diagnostic(std::string_view line);

/// A hint that names the component, if the line says that a CUDA header or library is missing.
std::string missing_component_hint(std::string_view line);
bool tells_of_killed_compiler(std::string_view line);

/// The file under `root` that a path means which may be relative to any of `folders`, or be
/// another checkout's. Empty if there is none.
fs::path find_source(const fs::path& written, const Paths& folders, const fs::path& root);

}  // namespace cudaci
