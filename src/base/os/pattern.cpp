#include "base/os/pattern.hpp"

#include <fnmatch.h>
#include <regex.h>

namespace cudaci {

bool matches_any(const Strings& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string plain = replace_all(replace_all(pattern, "\\", "\\\\"), "[", "\\[");
    return ::fnmatch(plain.c_str(), name.c_str(), 0) == 0;
  });
}

std::optional<bool> search_expression(const std::string& expression, const TextPiece& piece) {
  regex_t compiled{};
  if (::regcomp(&compiled, expression.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return std::nullopt;
  }
  regmatch_t range{0, static_cast<regoff_t>(piece.text.size())};
  const int flags =
      REG_STARTEND | (piece.is_at_start ? 0 : REG_NOTBOL) | (piece.is_at_end ? 0 : REG_NOTEOL);
  const bool found = ::regexec(&compiled, piece.text.c_str(), 0, &range, flags) == 0;
  ::regfree(&compiled);
  return found;
}

}  // namespace cudaci
