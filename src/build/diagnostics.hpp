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

/// Collects the -D variables that CMake says a project never read.
class UnusedDefinitions {
 public:
  void read(std::string_view line);
  /// Warns of those that `arguments` define, since they are most likely misspelt.
  void warn(const Strings& arguments) const;

 private:
  bool m_in_list = false;
  Strings m_names;
};

bool tells_of_killed_compiler(std::string_view line);

/// The file under `root` that a path means which may be relative to any of `folders`, or be
/// another checkout's. Empty if there is none.
fs::path find_source(const fs::path& written, const Paths& folders, const fs::path& root);

}  // namespace cudaci
