#include "build/diagnostics.hpp"

#include <fmt/format.h>

#include "packages/catalog.hpp"
namespace cudaci {
namespace {

/// "a.cu(12)", "a.cpp:12" or "a.cpp:12:5"
std::optional<Annotation> parse_place(std::string_view place) {
  const bool in_brackets = place.ends_with(')');
  const std::size_t mark = in_brackets ? place.rfind('(') : place.find(':');
  if (mark == std::string_view::npos) {
    return std::nullopt;
  }
  const auto line = parse_number(before_any(place.substr(mark + 1), ":)"));
  return line ? std::optional(
                    Annotation{.file = place.substr(0, mark), .line = static_cast<unsigned>(*line)})
              : std::nullopt;
}

std::string missing_file(std::string_view line) {
  if (contains(line, "fatal error: ") && contains(line, "No such file")) {
    return std::string(before_any(after(line, "fatal error: "), ":"));
  }
  if (contains(line, "' file not found")) {
    return std::string(before_any(after(line, "fatal error: '"), "'"));
  }
  if (contains(line, "cannot open source file \"")) {
    return std::string(before_any(after(line, "source file \""), "\""));
  }
  for (const char* marker :
       {"cannot find -l", "unable to find library -l", " CUDA::", "\"CUDA::"}) {
    if (contains(line, marker)) {
      return fmt::format("lib{}.so", before_any(after(line, marker), ": \"'"));
    }
  }
  return {};
}

}  // namespace

std::optional<Annotation> parse_diagnostic(std::string_view line) {
  line = trim(line);
  if (line.starts_with("CMake Error at ")) {
    auto annotation = parse_place(line.substr(0, line.rfind(" (")).substr(line.find(" at ") + 4));
    if (annotation) {
      annotation->message = line;
    }
    return annotation;
  }
  for (const std::string_view severity :
       {": error", ": fatal error", ": catastrophic error", ": warning"}) {
    const std::size_t at = line.find(severity);
    if (auto annotation =
            at == std::string_view::npos ? std::nullopt : parse_place(line.substr(0, at))) {
      annotation->is_error = severity != ": warning";
      annotation->message = trim(after(line.substr(at + severity.size()), ":"));
      return annotation;
    }
  }
  return std::nullopt;
}

std::string missing_component_hint(std::string_view line) {
  const std::string file = missing_file(line);
  const Component* component = file.empty() ? nullptr : component_of_file(file);
  if (component == nullptr || component->kind == Component::Kind::core) {
    return {};
  }
  return fmt::format(
      "{0} is part of the component {1}: add {1} to `components` in cuda-ci.yml, or pass "
      "--components {1}",
      file, component->name);
}

bool tells_of_killed_compiler(std::string_view line) {
  return contains(line, "died due to signal 9") ||
         contains(line, "Killed signal terminated program") || trim(line) == "Killed" ||
         contains(line, "virtual memory exhausted") ||
         contains(line, "LLVM ERROR: out of memory") || contains(line, "out of memory allocating");
}

fs::path find_source(const fs::path& written, const Paths& folders, const fs::path& root) {
  for (const auto& folder : folders) {
    const fs::path path = absolute_from(folder, written);
    if (is_within(path, root) && is_file(path)) {
      return path;
    }
  }
  // The longest ending that exists here.
  for (std::string_view ending = written.native(); !ending.empty(); ending = after(ending, "/")) {
    for (const auto& folder : folders) {
      const fs::path path = absolute_from(folder, ending);
      if (is_within(path, root) && is_file(path)) {
        return path;
      }
    }
  }
  return {};
}

}  // namespace cudaci
