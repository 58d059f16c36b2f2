#include "compiler_cache/lookup/path_macros.hpp"

#include "base/os/files.hpp"
#include "base/os/fingerprint.hpp"
#include "compiler_cache/lookup/embedded_folders.hpp"

namespace cudaci {
namespace {

struct PathMacro {
  std::string_view name;
  std::string path;
};

std::optional<PathMacro> path_macro_in(std::string_view line, const PathAliases& aliases) {
  line = trim(line);
  if (!line.starts_with("#define ") || !line.ends_with('"')) {
    return std::nullopt;
  }
  const std::string_view name = leading_identifier(trim(after(line, " ")));
  const std::string_view value = trim(trim(after(line, " ")).substr(name.size()));
  if (name.empty() || !value.starts_with("\"/") ||
      value.find_first_of("\"\\", 1) != value.size() - 1) {
    return std::nullopt;
  }
  const std::string path(value.substr(1, value.size() - 2));
  if (!aliases.alias(path).has_alias()) {
    return std::nullopt;
  }
  return PathMacro{.name = name, .path = path};
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos;
       at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

bool is_named_once(const PathMacro& macro, const AliasedPaths& read, const CompileCall& call,
                   const PathAliases& aliases) {
  std::size_t mentions = 0;
  for (const auto& path : read) {
    mentions += occurrences(text_of(aliases.resolve(path)), macro.name);
  }
  for (const auto& part : call.key) {
    mentions += occurrences(part.option + part.value, macro.name);
  }
  return mentions == 1;
}

}  // namespace

void set_relocatable_headers_apart(IncludeFacts& facts, const CompileCall& call,
                                   const PathAliases& aliases, const Preprocessor& preprocess) {
  const AliasedPaths read = facts.read;
  for (const auto& path : read) {
    if (path.is_installed()) {
      continue;
    }
    const std::string text = text_of(aliases.resolve(path));
    if (!contains(text, "\"/")) {
      continue;
    }
    std::vector<PathMacro> macros;
    for_each_line(text, [&](std::string_view line) {
      if (const auto macro = path_macro_in(line, aliases)) {
        macros.push_back(*macro);
      }
    });
    if (macros.empty() || !std::ranges::all_of(macros, [&](const auto& macro) {
          return is_named_once(macro, read, call, aliases);
        })) {
      continue;
    }
    // A use whose name was pasted together shows only after preprocessing.
    if (!preprocess().empty() && std::ranges::none_of(macros, [&](const auto& macro) {
          return is_in_code(macro.path, preprocess());
        })) {
      std::erase(facts.read, path);
      facts.relocatable.push_back(
          {.path = path, .relocated_fingerprint = relocated_fingerprint(text, aliases)});
    }
  }
}

std::string relocated_fingerprint(std::string_view header, const PathAliases& aliases) {
  Strings lines;
  for_each_line(header, [&](std::string_view line) {
    if (const auto macro = path_macro_in(line, aliases)) {
      append(lines, {std::string(macro->name), aliases.alias(macro->path).text()});
    } else {
      append(lines, {"", std::string(line)});
    }
  });
  return fingerprint_fields(lines);
}

}  // namespace cudaci
