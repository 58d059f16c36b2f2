#include "verify/changes/code_graph.hpp"

#include <unordered_map>

#include "base/os/fingerprint.hpp"
#include "device_code/kernel_name.hpp"

namespace cudaci {

std::size_t CodeGraph::link(const CodeGraph& other) {
  const std::size_t first = nodes.size();
  for (const auto& node : other.nodes) {
    for (auto& used : nodes.emplace_back(node).uses) {
      used += first;
    }
  }
  for (const auto& [symbol, node] : other.exports) {
    exports.try_emplace(symbol, first + node);
  }
  for (const std::size_t node : other.pointed_to) {
    pointed_to.push_back(first + node);
  }
  return first;
}

CodeGraph::Closure CodeGraph::closure_of(std::size_t start) const {
  // Nodes are numbered as they are reached, so the order of the files plays no part.
  std::vector<std::size_t> reached{start};
  std::unordered_map<std::size_t, std::size_t> numbers{{start, 0}};
  const auto resolved = [&](std::size_t node) {
    const auto definition =
        nodes[node].import.empty() ? exports.end() : exports.find(nodes[node].import);
    return definition == exports.end() ? node : definition->second;
  };
  Closure closure;
  std::string text;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Node& node = nodes[reached[i]];
    text += node.digest;
    closure.instructions += node.instructions;
    closure.spills += node.spills;
    if (!node.import.empty()) {
      closure.unresolved.push_back(node.import);
    }
    std::vector<std::size_t> uses =
        node.calls_through_pointer ? pointed_to : std::vector<std::size_t>();
    std::ranges::sort(
        uses, {}, [&](std::size_t each) { return std::string_view(nodes[resolved(each)].digest); });
    append(uses, node.uses);
    for (const std::size_t used : uses) {
      const auto [number, is_new] = numbers.try_emplace(resolved(used), reached.size());
      if (is_new) {
        reached.push_back(number->first);
      }
      text += std::to_string(number->second) + ",";
    }
    text += ";";
  }
  closure.fingerprint = fingerprint(text).substr(0, 16);
  return closure;
}

std::string describe_variable(std::string_view symbol, std::uint64_t size, std::string_view value) {
  const std::string name = stable_symbol(symbol);
  if (!contains(name, "$") &&
      !starts_with_any(name, {"__unnamed_", "__const", "__cuda_local_var_"})) {
    return fmt::format("{} {} {}", name, size, value);
  }
  std::string text(value);
  const Strings words = contains(name, "$str") ? split(value, {" \t\n:(\0", 6}) : Strings();
  for (const auto& word : words) {
    if (const fs::path path = word;
        is_one_of(path.extension().native(),
                  {".cu", ".cuh", ".h", ".hpp", ".hh", ".hxx", ".cpp", ".cc", ".inl", ".inc"})) {
      text = replace_all(text, word, path.filename().native());
    }
  }
  return value.empty() ? std::to_string(size) : text;
}

}  // namespace cudaci
