#include "compiler/directives.hpp"

#include <cstring>

namespace cudaci {
namespace {

/// The name in a leading "name" or <name>; empty if there is none.
std::string_view header_name(std::string_view text) {
  if (!starts_with_any(text, {"\"", "<"})) {
    return {};
  }
  const std::size_t end = text.find(text[0] == '<' ? '>' : '"', 1);
  return end == std::string_view::npos ? std::string_view() : text.substr(1, end - 1);
}

std::string_view skip_blanks_and_comments(std::string_view text) {
  for (text = trim(text); text.starts_with("/*"); text = trim(after(text, "*/"))) {
  }
  return text;
}

/// Finds uses of __has_include, and of wrappers that are named after it, like _CCCL_HAS_INCLUDE.
void scan_tests(std::string_view line, std::string_view defined_macro, Directives& found) {
  const std::string lower = lowercase(line);
  for (std::size_t at = lower.find("has_include"); at != std::string::npos;
       at = lower.find("has_include", at + 1)) {
    const std::string_view rest =
        skip_blanks_and_comments(line.substr(at + leading_identifier(line.substr(at)).size()));
    const bool in_wrapper = contains(lowercase(defined_macro), "has_include");
    if (!rest.starts_with('(')) {
      if (!defined_macro.empty() && !in_wrapper && !contains(lower, "defined")) {
        found.unprovable = "__has_include is used through a macro";
      }
      continue;
    }
    const std::string_view operand = skip_blanks_and_comments(rest.substr(1));
    const std::string_view macro = leading_identifier(operand);
    if (!header_name(operand).empty()) {
      (operand[0] == '<' ? found.tested_angled : found.tested_quoted)
          .emplace_back(header_name(operand));
    } else if (!in_wrapper) {
      found.tested_macros.emplace_back(macro);
    }
  }
}

void scan_directive(std::string_view line, Directives& found) {
  line = skip_blanks_and_comments(line);
  const std::string_view keyword = leading_identifier(line);
  const std::string_view rest = skip_blanks_and_comments(line.substr(keyword.size()));
  if (is_one_of(keyword, {"include", "include_next", "import"})) {
    const std::string_view name = header_name(rest);
    found.computed_include = found.computed_include || name.empty();
    if (!name.empty()) {
      (rest[0] == '<' ? found.angled : found.quoted).emplace_back(name);
    }
  } else if (keyword == "embed") {
    found.unprovable = "it uses #embed";
  } else if (keyword == "define") {
    const std::string_view macro = leading_identifier(rest);
    const std::string_view name = header_name(trim(rest.substr(macro.size())));
    if (!name.empty() && name.find_first_of(" %\\") == std::string_view::npos) {
      found.named.emplace_back(name);
      found.name_macros.emplace_back(macro);
    }
    scan_tests(rest.substr(macro.size()), macro, found);
  } else if (keyword == "if" || keyword == "elif") {
    scan_tests(rest, {}, found);
  }
}

bool holds(std::string_view text, std::string_view word) {
  return ::memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

/// C joins adjacent string literals, so a directive may be written in pieces.
std::string with_literals_joined(std::string_view text) {
  std::string joined;
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
    const std::size_t next = text.find_first_not_of(" \t\r\n\\", quote + 1);
    const bool is_seam = next != std::string_view::npos && text[next] == '"' &&
                         text[next - 1] != '\\' && !text.substr(0, quote).ends_with('\\');
    joined += text.substr(0, quote + (is_seam ? 0 : 1));
    text.remove_prefix((is_seam ? next : quote) + 1);
  }
  return joined.append(text);
}

bool holds_assembler_include(std::string_view text) {
  const std::string joined = holds(text, "asm") ? with_literals_joined(text) : "";
  return std::ranges::any_of(
      std::array{".incbin", ".INCBIN", ".include \\\"", ".include\\\"", ".include \"",
                 ".include\\t", ".INCLUDE "},
      [&](const char* directive) { return holds(text, directive) || holds(joined, directive); });
}

}  // namespace

Directives scan_directives(std::string_view text) {
  Directives found;
  for (std::size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at)) {
    const std::size_t line_start = text.rfind('\n', at) + 1;
    const std::string_view before = trim(text.substr(line_start, at - line_start));
    const bool is_directive = before.empty() || before.ends_with("*/") || before == "\xEF\xBB\xBF";
    std::string line;
    for (bool continued = true; continued && at < text.size();) {
      const std::size_t end = std::min(text.find('\n', at), text.size());
      std::string_view piece = text.substr(at, end - at);
      piece.remove_suffix(piece.ends_with('\r') ? 1 : 0);
      continued = is_directive && piece.ends_with('\\');
      line += piece.substr(0, piece.size() - (continued ? 1 : 0));
      at = end + 1;
    }
    if (is_directive && !line.empty()) {
      scan_directive(std::string_view(line).substr(1), found);
    }
  }
  found.asks_for_own_path = holds(text, "__builtin_FILE") || holds(text, "source_location");
  if (holds_assembler_include(text)) {
    found.unprovable = k_assembler_reads_files;
  }
  if (holds(text, "__DATE__") || holds(text, "__TIME__") || holds(text, "__TIMESTAMP__")) {
    found.unprovable = "it holds the time of its compilation";
  }
  return found;
}

}  // namespace cudaci
