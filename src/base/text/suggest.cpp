#include "base/text/suggest.hpp"

#include <numeric>

namespace cudaci {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substituted = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view typed, const Strings& choices, const std::string& otherwise) {
  constexpr std::size_t longest_compared = 64;
  const std::string word = lowercase(typed.substr(0, longest_compared));
  std::map<std::size_t, Strings> by_distance;
  for (const auto& choice : choices) {
    const std::size_t distance = edit_distance(word, lowercase(choice));
    const bool related = word.size() > 3 && contains(lowercase(choice), word);
    if (related || distance <= std::max<std::size_t>(2, word.size() / 3)) {
      by_distance[distance].push_back(choice);
    }
  }
  if (by_distance.empty()) {
    return otherwise.empty() ? "choose from: " + join(choices, ", ") : otherwise;
  }
  return "did you mean " + join(by_distance.begin()->second, " or ") + "?";
}

}  // namespace cudaci
