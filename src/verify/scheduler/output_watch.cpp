#include "verify/scheduler/output_watch.hpp"

#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_window = 2 * k_mib;
/// A match may span this much where one window ends and the next begins.
constexpr std::size_t k_overlap = 64 * k_kib;
constexpr std::size_t k_kept = 8 * k_kib;

/// In CMake's expressions braces are plain, and a backslash makes any character plain.
std::string as_posix(std::string_view expression) {
  std::string posix;
  bool in_brackets = false;
  for (std::size_t i = 0; i < expression.size(); ++i) {
    const bool escaped = !in_brackets && expression[i] == '\\' && i + 1 < expression.size();
    const char c = expression[escaped ? ++i : i];
    if (!in_brackets && (c == '{' || c == '}' || (escaped && contains(".[]()*+?|^$\\", {&c, 1})))) {
      posix += '\\';
    }
    if (!escaped) {
      in_brackets =
          in_brackets ? c != ']' || posix.ends_with('[') || posix.ends_with("[^") : c == '[';
    }
    posix += c;
  }
  return posix;
}

bool occurs(const std::string& expression, const TextPiece& piece) {
  const auto found = search_expression(as_posix(expression), piece);
  return found ? *found : contains(piece.text, expression);
}

}  // namespace

bool matches_any_expression(const Strings& expressions, std::string_view line) {
  return std::ranges::any_of(
      expressions, [&](const auto& each) { return occurs(each, {.text = std::string(line)}); });
}

void OutputWatch::search(const TextPiece& piece) {
  std::erase_if(m_unmatched, [&](const std::string& expression) {
    if (occurs(expression, piece)) {
      m_matched.push_back(expression);
    }
    return has(m_matched, expression);
  });
}

void OutputWatch::feed(std::string_view bytes) {
  m_window += bytes;
  if (m_window.size() < k_window) {
    return;
  }
  search({.text = m_window, .is_at_start = m_at_start, .is_at_end = false});
  m_window.erase(0, m_window.size() - k_overlap);
  m_at_start = false;
}

std::string OutputWatch::finish() {
  search({.text = m_window, .is_at_start = m_at_start});
  return m_window.size() > k_kept ? "[…]\n" + m_window.substr(m_window.size() - k_kept) : m_window;
}

}  // namespace cudaci
