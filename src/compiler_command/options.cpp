#include "compiler_command/options.hpp"

#include "base/os/files.hpp"
#include "compiler_command/host_options.hpp"
#include "compiler_command/nvcc_options.hpp"
#include "preprocessor/directives.hpp"

namespace cudaci {

void add_include_folder(CompileCall& call, const std::string& option, const std::string& folder) {
  if (folder == "-" || starts_with_any(folder, {"=", "$SYSROOT"})) {
    call.refuse("an include folder is given as " + folder);
  }
  call.include_folders.push_back(folder);
  call.key.push_back({option, folder, true});
}

void add_forced_include(CompileCall& call, const std::string& option, const std::string& file) {
  call.implied_includes.push_back(file);
  call.key.push_back({option, file, true});
}

void add_definition(CompileCall& call, const std::string& definition) {
  // The value is part of the program, so a path in it stays as it is.
  call.key.push_back({"-D", definition});
  const std::string value = replace_all(after(definition, "="), "\\", "");
  if (value.size() > 2 && starts_with_any(value, {"\"", "<"})) {
    call.implied_includes.push_back(value.substr(1, value.size() - 2));
  }
  if (contains(value, "__has_include")) {
    call.refuse("a -D option holds __has_include");
  }
  if (const std::string problem = scan_directives(value).unprovable; !problem.empty()) {
    call.refuse(problem);
  }
}

void read_tool_flags(CompileCall& call, const std::string& option, const std::string& flags) {
  for (const auto& word : split(flags, ", =\"'")) {
    if (contains(word, "/") || contains(word, "file") || is_one_of(word, {"-o", "-optf"}) ||
        is_file(word)) {
      call.refuse(option + " may name a file");
    }
  }
  call.key.push_back({option, flags});
}

Strings split_options(CompileCall& call, std::string_view text) {
  const auto words = split_shell_words(text);
  if (!words) {
    call.refuse("options with an unclosed quote");
  }
  // Compilers differ from the shell on these, so the exact spelling counts too.
  if (text.find_first_of("\\'") != std::string_view::npos || contains(text, "=\"")) {
    for (const auto& word : split(text, " \t\n")) {
      if (!starts_with_any(word, {"-I", "-isystem"})) {
        call.key.push_back({"spelling", word, true});
      }
    }
  }
  return words.value_or(Strings());
}

std::string read_options_file(CompileCall& call, const std::string& path) {
  constexpr std::ptrdiff_t most_files = 32;  // Ends a file that names itself.
  call.key.push_back({"options-file"});
  call.options_files.push_back(path);
  const auto text = std::ranges::count(call.key, "options-file", &KeyPart::option) > most_files
                        ? std::nullopt
                        : read_file_if_present(path);
  if (!text) {
    call.refuse("an options file is unreadable");
  }
  return text.value_or("");
}

void keep_words(const Strings& words, std::size_t first, std::size_t last, Strings* kept) {
  for (std::size_t i = first; kept != nullptr && i <= last; ++i) {
    kept->push_back(words[i]);
  }
}

void drop_output_option(CompileCall& call, const std::string& option, const Strings* kept) {
  if (kept == nullptr) {
    call.refuse(option + " is given indirectly");
  }
}

}  // namespace cudaci
