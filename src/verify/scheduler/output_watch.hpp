#pragma once

#include "base/os/pattern.hpp"
#include "base/text/strings.hpp"

namespace cudaci {

/// Reads a test's output in bounded memory: it keeps the end, and notes which of CTest's regular
/// expressions match anywhere.
class OutputWatch {
 public:
  explicit OutputWatch(Strings expressions) : m_unmatched(std::move(expressions)) {}

  void feed(std::string_view bytes);
  /// Call it once, at the end. Returns the last 8 KiB.
  std::string finish();
  const Strings& matched() const { return m_matched; }

 private:
  void search(const TextPiece& piece);

  Strings m_unmatched;
  Strings m_matched;
  std::string m_window;
  bool m_at_start = true;
};

/// Whether a line matches one of CMake's regular expressions.
bool matches_any_expression(const Strings& expressions, std::string_view line);

}  // namespace cudaci
