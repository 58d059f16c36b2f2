#include "compiler_command/link_inputs.hpp"

#include "base/os/files.hpp"

namespace cudaci {
namespace {

/// The words of a command with those in response files, and with lists for the linker taken apart.
Strings linker_words(const Strings& arguments, int depth = 0) {
  constexpr int deepest = 8;  // Ends a file that names itself.
  Strings words;
  for (const auto& argument : arguments) {
    // A path may hold a comma or an equals sign itself.
    const bool is_path =
        is_file(argument) || is_folder(argument.starts_with("-L") ? argument.substr(2) : argument);
    const Strings parts = is_path ? Strings{argument} : split(argument, ",=");
    for (const auto& word : parts) {
      const bool names_options =
          !words.empty() && is_one_of(words.back(), {"--options-file", "-optf"});
      if (depth < deepest && (word.starts_with('@') || names_options)) {
        const std::string text = text_of(word.starts_with('@') ? word.substr(1) : word);
        words.emplace_back();
        append(words, linker_words(split_shell_words(text).value_or(Strings()), depth + 1));
      } else if (word != "-Xlinker") {
        words.push_back(word);
      }
    }
  }
  return words;
}

/// The values of an option that is given as "-Lvalue", "-L value" or "--long value".
Strings values_of(const Strings& words, std::string_view option, std::string_view long_option) {
  Strings values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if ((words[i] == option || words[i] == long_option) && i + 1 < words.size()) {
      values.push_back(words[++i]);
    } else if (words[i].starts_with(option)) {
      values.push_back(words[i].substr(option.size()));
    }
  }
  return values;
}

/// In the linker's order.
Strings library_folders(const CompilerCommand& command, const Strings& words) {
  Strings folders = values_of(words, "-L", "--library-path");
  if (command.is_nvcc()) {
    const fs::path root = command.compiler.parent_path().parent_path();
    append(folders, {root / "lib64", root / "lib"});
  }
  append(folders, split(command.environment.get("LIBRARY_PATH"), ":"));
  append(folders, {std::string("/usr/lib/") + k_processor + "-linux-gnu", "/usr/lib64", "/usr/lib",
                   "/usr/local/lib64", "/usr/local/lib"});
  return folders;
}

/// `name` is what follows -l. Empty if no folder has it.
fs::path find_library(const std::string& name, const Strings& folders) {
  const Strings files = name.starts_with(':') ? Strings{name.substr(1)}
                                              : Strings{"lib" + name + ".so", "lib" + name + ".a"};
  for (const fs::path folder : folders) {
    for (const auto& file : files) {
      if (is_file(folder / file)) {
        return folder / file;
      }
    }
  }
  return {};
}

}  // namespace

Paths link_inputs(const CompilerCommand& command) {
  Strings arguments = command.arguments;
  if (command.is_nvcc()) {
    const auto words_of = [&](const char* variable) {
      return split_shell_words(command.environment.get(variable)).value_or(Strings());
    };
    arguments = words_of("NVCC_PREPEND_FLAGS");
    append(arguments, command.arguments);
    append(arguments, words_of("NVCC_APPEND_FLAGS"));
  }
  const Strings words = linker_words(arguments);
  Strings libraries = values_of(words, "-l", "--library");
  if (command.is_nvcc()) {
    libraries.emplace_back("cudadevrt");
    const Strings runtimes = values_of(words, "-cudart", "--cudart");
    if (runtimes.empty() || runtimes.back() == "static") {
      libraries.emplace_back("cudart_static");
    }
  }
  Paths inputs;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_output = i > 0 && is_one_of(words[i - 1], {"-o", "--output-file"});
    if (!is_output && is_file(words[i])) {
      inputs.emplace_back(words[i]);
    }
  }
  const Strings folders = library_folders(command, words);
  for (const auto& name : libraries) {
    if (const fs::path library = find_library(name, folders); !library.empty()) {
      add_once(inputs, library);
    }
  }
  return inputs;
}

}  // namespace cudaci
