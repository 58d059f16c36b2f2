#pragma once

#include <doctest/doctest.h>

#include <random>

#include "base/formats/yaml.hpp"

namespace cudaci {

/// Seeded, so that a property test fails the same way every time.
class Random {
 public:
  std::size_t below(std::size_t end) { return m_engine() % end; }

  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  std::string text(std::string_view alphabet, std::size_t longest) {
    std::string result(below(longest + 1), ' ');
    for (char& c : result) {
      c = alphabet[below(alphabet.size())];
    }
    return result;
  }

 private:
  std::mt19937_64 m_engine{1};
};

/// The message and hint of the Error that `work` throws; empty if it throws none.
template <class Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const Error& problem) {
    return std::string(problem.what()) + " | " + problem.hint();
  }
  return {};
}

inline YamlNode yaml(std::string_view text) { return parse_yaml(text, "test.yml"); }

/// A flag's or a variable's value.
inline YamlNode typed(const std::string& text) {
  return {.kind = YamlNode::Kind::scalar, .text = text, .origin = "--flag"};
}

}  // namespace cudaci
