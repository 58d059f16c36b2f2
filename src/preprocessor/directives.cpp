#include "preprocessor/directives.hpp"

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

/// `text` from its next character on, past any backslashes that join lines.
std::string_view skip_splices(std::string_view text) {
  while (text.starts_with('\\')) {
    const std::size_t next = text.find_first_not_of(" \t", 1);
    if (next == std::string_view::npos || text[next] != '\n') {
      break;
    }
    text.remove_prefix(next + 1);
  }
  return text;
}

/// Takes the next character; a line feed at the end.
char take_character(std::string_view& text) {
  if (text.empty()) {
    return '\n';
  }
  const char taken = text.front();
  text = skip_splices(text.substr(1));
  return taken;
}

/// The line that `text` starts with, as the preprocessor reads it: with its continuations joined,
/// and a space for each comment.
std::string logical_line(std::string_view text) {
  std::string line;
  char open_quote = 0;
  text = skip_splices(text);
  for (char c = take_character(text); c != '\n'; c = take_character(text)) {
    if (open_quote == 0 && c == '/' && text.starts_with('/')) {
      break;
    }
    if (open_quote == 0 && c == '/' && text.starts_with('*')) {
      take_character(text);
      while (!text.empty() && (take_character(text) != '*' || !text.starts_with('/'))) {
      }
      take_character(text);
      line += ' ';
      continue;
    }
    const bool separates_digits = c == '\'' && !line.empty() && is_digit(line.back());
    line += c;
    if (open_quote != 0 && c == '\\' && !text.starts_with('\n')) {
      line += take_character(text);
    } else if (c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (c == '"' || c == '\'') && !separates_digits) {
      open_quote = c;
    }
  }
  return line;
}

/// __has_include, or a wrapper that is named after it, like _CCCL_HAS_INCLUDE.
bool is_named_like_test(std::string_view name) { return contains(lowercase(name), "has_include"); }

bool is_builtin_test(std::string_view name) { return name.starts_with("__has_include"); }

/// The macro in whose body a test stands; it has no name for one in a condition.
struct Definition {
  std::string_view name;
  Strings parameters;
};

/// `rest` follows the name of a test or a wrapper, which is not the operand of `defined`.
void scan_test(std::string_view name, std::string_view rest, const Definition& macro,
               Directives& found) {
  const bool is_in_macro = !macro.name.empty();
  if (!rest.starts_with('(')) {
    // It is handed on, and gets its operand elsewhere.
    const bool is_renamed = rest.empty() && is_named_like_test(macro.name);
    if (!is_renamed && (is_builtin_test(name) || is_in_macro || rest.starts_with(','))) {
      found.needs_preprocessor = true;
    }
    return;
  }
  const std::string_view operand = trim(rest.substr(1));
  const std::string header(header_name(operand));
  if (header.empty()) {
    const bool is_wrapper =
        is_named_like_test(macro.name) && has(macro.parameters, trim(before_any(operand, ")")));
    found.needs_preprocessor |= !is_wrapper;
  } else if (operand.front() == '"') {
    found.tested_quoted.push_back(header);
    // It is looked for beside whichever file uses the macro.
    found.needs_preprocessor |= is_in_macro;
  } else {
    found.tested_angled.push_back(header);
    if (is_in_macro || !is_builtin_test(name)) {
      found.tested_through_macros.push_back(header);
    }
    found.needs_preprocessor |= std::ranges::any_of(
        macro.parameters, [&](const auto& each) { return contains(header, each); });
  }
}

void scan_tests(std::string_view line, const Definition& macro, Directives& found) {
  std::string_view previous;
  while (!line.empty()) {
    const std::string_view word = leading_identifier(line);
    line.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (is_one_of(word, {"__has", "__has_"})) {
      // It may be pasted together into a test, unless it names a type, as in libstdc++'s traits.
      found.needs_preprocessor |= previous != "struct" || !line.starts_with("##");
    } else if (word.size() >= std::strlen("has_include") && previous != "defined" &&
               is_named_like_test(word)) {
      scan_test(word, trim(line), macro, found);
    }
    if (!word.empty()) {
      previous = word;
    }
  }
}

void scan_definition(std::string_view text, Directives& found) {
  Definition macro{.name = leading_identifier(text)};
  std::string_view body = text.substr(macro.name.size());
  if (body.starts_with('(')) {
    macro.parameters = split(replace_all(before_any(body, ")"), "...", ",__VA_ARGS__"), "(,");
    body = after(body, ")");
  }
  found.macros.emplace_back(macro.name);
  if (const std::string_view name = header_name(trim(body));
      !name.empty() && name.find_first_of(" %\\") == std::string_view::npos) {
    found.named.emplace_back(name);
  }
  scan_tests(body, macro, found);
}

void scan_directive(std::string_view line, Directives& found) {
  line = trim(line);
  const std::string_view keyword = leading_identifier(line);
  const std::string_view rest = trim(line.substr(keyword.size()));
  if (is_one_of(keyword, {"include", "include_next", "import"})) {
    const std::string_view name = header_name(rest);
    found.computed_include = found.computed_include || name.empty();
    if (!name.empty()) {
      (rest[0] == '<' ? found.angled : found.quoted).emplace_back(name);
    }
  } else if (keyword == "embed") {
    found.unprovable = "it uses #embed";
  } else if (keyword == "define") {
    scan_definition(rest, found);
  } else if (keyword == "if" || keyword == "elif") {
    scan_tests(rest, {}, found);
  }
}

/// The positions of `mark` at which it may start a directive. Those in comments count too.
std::vector<std::size_t> directive_starts(std::string_view text, std::string_view mark) {
  std::vector<std::size_t> starts;
  for (std::size_t at = text.find(mark); at != std::string_view::npos;
       at = text.find(mark, at + 1)) {
    const std::string_view before =
        text.substr(0, text.substr(0, at).find_last_not_of(" \t\f\v") + 1);
    if (before.empty() || before.ends_with('\n') || before.ends_with("*/") ||
        before == "\xEF\xBB\xBF") {
      starts.push_back(at);
    }
  }
  return starts;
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
  if (contains(text, "\r")) {
    return scan_directives(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"));
  }
  Directives found;
  for (const std::size_t start : directive_starts(text, "#")) {
    scan_directive(logical_line(text.substr(start + 1)), found);
  }
  // A digraph or a trigraph for #, and a trigraph that joins lines.
  if (!directive_starts(text, "%:").empty() || holds(text, "?\?=") || holds(text, "?\?/")) {
    found.needs_preprocessor = true;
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
