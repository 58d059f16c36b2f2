#include "preprocessor/depfile.hpp"

namespace cudaci {

Strings parse_depfile(std::string_view text) {
  Strings paths(1);
  bool past_targets = false;
  for (std::size_t i = 0; i < text.size() && !(past_targets && text[i] == '\n'); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\n';
    if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      paths.back() += text[++i];
    } else if (c == ' ' || c == '\t' || (c == '\\' && next == '\n')) {
      if (c == '\\') {
        ++i;
      }
      if (!paths.back().empty()) {
        paths.emplace_back();
      }
    } else if (c == ':' && !past_targets && (next == ' ' || next == '\n')) {
      past_targets = true;
      paths.assign(1, "");
    } else {
      paths.back() += c;
    }
  }
  if (paths.back().empty()) {
    paths.pop_back();
  }
  return past_targets ? paths : Strings();
}

std::string escape_for_make(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    if (c == ' ' || c == '#') {
      escaped += '\\';
    }
    escaped.append(c == '$' ? 2 : 1, c);
  }
  return escaped;
}

std::string format_depfile(const Strings& targets, const Strings& prerequisites,
                           PhonyTargets phony) {
  std::string text = join(targets, " ") + ":";
  for (std::size_t i = 0; i < prerequisites.size(); ++i) {
    text += (i == 0 ? " " : " \\\n ") + escape_for_make(prerequisites[i]);
  }
  text += "\n";
  for (std::size_t i = 1; phony == PhonyTargets::for_headers && i < prerequisites.size(); ++i) {
    text += escape_for_make(prerequisites[i]) + ":\n";
  }
  return text;
}

}  // namespace cudaci
