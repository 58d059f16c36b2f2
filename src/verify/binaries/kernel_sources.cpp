
#include "verify/binaries/kernel_sources.hpp"

#include "device_code/kernel_name.hpp"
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

/// A kernel's namespaces and its name, less anonymous namespaces and template arguments.
Strings qualified_name(const std::string& symbol) {
  const std::string name = replace_all(KernelName::of(symbol).name, "(anonymous namespace)", "");
  // A template's name follows its return type, which may be a template too.
  std::string outside_brackets;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '>') {
      depth += c == '<' ? 1 : -1;
    } else if (depth == 0) {
      outside_brackets += c;
    }
  }
  Strings parts = split(outside_brackets.substr(outside_brackets.rfind(' ') + 1), ":");
  std::erase_if(parts, [](const std::string& part) { return part.starts_with("_INTERNAL"); });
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
    if (parts.empty()) {
      continue;
    }
    for (auto [each, end] = m_files_by_kernel.equal_range(parts.back()); each != end; ++each) {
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
