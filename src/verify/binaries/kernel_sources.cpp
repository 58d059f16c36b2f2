#include <charconv>

#include "verify/binaries/code_pieces.hpp"

namespace cudaci {
namespace {

/// The names before a parenthesis, from __global__ to the body. Macros and attributes are among
/// them.
Strings names_in_head(std::string_view text) {
  const std::string_view head = before_any(text, "{;");
  Strings names;
  for (std::size_t at = 0; at < head.size() && text.substr(head.size()).starts_with('{');) {
    const std::string_view name = leading_identifier(head.substr(at));
    at += std::max<std::size_t>(name.size(), 1);
    if (!name.empty() && trim(head.substr(at)).starts_with('(')) {
      names.emplace_back(name);
    }
  }
  return names;
}

/// The namespaces and the name that a mangled symbol starts with, less anonymous ones.
Strings qualified_name(std::string_view symbol) {
  const bool is_static = symbol.starts_with("__nv_static_");
  if (!symbol.starts_with("_Z") && !(is_static && contains(symbol, "__Z"))) {
    return {std::string(symbol)};
  }
  symbol = after(symbol, is_static ? "__Z" : "_Z");
  const bool is_nested = symbol.starts_with('N');
  Strings parts;
  while (is_nested || parts.empty()) {
    symbol.remove_prefix(std::min(symbol.find_first_not_of("NL"), symbol.size()));
    std::size_t length = 0;
    const auto [end, error] = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length);
    symbol.remove_prefix(static_cast<std::size_t>(end - symbol.data()));
    if (error != std::errc() || length > symbol.size()) {
      break;
    }
    if (!starts_with_any(symbol, {"_GLOBAL__N", "_INTERNAL"})) {
      parts.emplace_back(symbol.substr(0, length));
    }
    symbol.remove_prefix(length);
  }
  return parts;
}

}  // namespace

KernelSources::KernelSources(const Paths& files) {
  for (const auto& file : files) {
    if (m_any_source.empty() && file.extension() == ".cu") {
      m_any_source = file;
    }
    const std::string text =
        is_one_of(file.extension().native(), {".cu", ".cuh"}) ? text_of(file) : "";
    for (auto rest = after(text, "__global__"); !rest.empty(); rest = after(rest, "__global__")) {
      for (const auto& name : names_in_head(rest)) {
        m_files_by_kernel.emplace(name, file);
      }
    }
    for (auto rest = after(text, "namespace"); !rest.empty(); rest = after(rest, "namespace")) {
      for (auto& name : split(before_any(rest, "{;\n"), ": \t\r")) {
        m_namespaces[file].insert(std::move(name));
      }
    }
  }
}

std::pair<fs::path, unsigned> KernelSources::place_of(const std::string& symbol) const {
  for (const auto& file : defining({symbol})) {
    const std::string text = text_of(file);
    for (auto rest = after(text, "__global__"); !rest.empty(); rest = after(rest, "__global__")) {
      if (has(names_in_head(rest), qualified_name(symbol).back())) {
        return {file, 1 + static_cast<unsigned>(std::count(text.data(), rest.data(), '\n'))};
      }
    }
  }
  return {};
}

Paths KernelSources::defining(const std::set<std::string>& symbols) const {
  std::set<fs::path> files;
  for (const auto& symbol : symbols) {
    const Strings parts = qualified_name(symbol);
    for (auto [each, end] = m_files_by_kernel.equal_range(parts.empty() ? "" : parts.back());
         each != end; ++each) {
      const auto declared = m_namespaces.find(each->second);
      if (std::all_of(parts.begin(), parts.end() - 1, [&](const auto& name) {
            return declared != m_namespaces.end() && declared->second.contains(name);
          })) {
        files.insert(each->second);
      }
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace cudaci
