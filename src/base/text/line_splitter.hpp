#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// Turns a stream of bytes into lines, in bounded memory: an endless line is cut into pieces.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(std::string_view)> on_line)
      : m_on_line(std::move(on_line)) {}

  void feed(std::string_view bytes) {
    constexpr std::size_t longest_line = std::size_t{1} << 20U;
    for (std::size_t end = bytes.find('\n'); end != std::string_view::npos;
         end = bytes.find('\n')) {
      m_on_line(m_pending.empty() ? bytes.substr(0, end) : m_pending.append(bytes.substr(0, end)));
      m_pending.clear();
      bytes.remove_prefix(end + 1);
    }
    m_pending += bytes;
    if (m_pending.size() > longest_line) {
      finish();
    }
  }

  /// Passes on a last line that has no line feed.
  void finish() {
    if (!m_pending.empty()) {
      m_on_line(m_pending);
    }
    m_pending.clear();
  }

 private:
  std::function<void(std::string_view)> m_on_line;
  std::string m_pending;
};

}  // namespace cudaci
