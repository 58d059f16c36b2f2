#include "compiler_command/host_options.hpp"

#include "base/os/files.hpp"
#include "compiler_command/nvcc_options.hpp"
#include "compiler_command/options.hpp"

namespace cudaci {
namespace {

/// Options that read or write files which no dependency list shows.
bool has_side_files(std::string_view word) {
  return starts_with_any(word, {"-fprofile",
                                "-fauto-profile",
                                "-fbranch-probabilities",
                                "-ftest-coverage",
                                "-fcoverage",
                                "-fcs-profile",
                                "-fplugin",
                                "-fpass-plugin",
                                "-fmodule",
                                "-fcxx-modules",
                                "-fdeps",
                                "-fdump",
                                "-fstack-usage",
                                "-fcallgraph-info",
                                "-fsave-optimization-record",
                                "-foptimization-record",
                                "-fopt-info",
                                "-ftime-",
                                "-fmem-report",
                                "-fpch",
                                "-fpreprocessed",
                                "-fdirectives-only",
                                "-fdiagnostics-format",
                                "-fdiagnostics-add-output",
                                "-fsanitize-ignorelist",
                                "-fsanitize-blacklist",
                                "-fsanitize-coverage-",
                                "-fxray-",
                                "-gsplit-dwarf",
                                "-Wp,",
                                "-Wa,",
                                "-mllvm",
                                "-gen-"});
}

bool is_self_contained(const std::string& word) {
  if (word.starts_with("-Wp,-D") || word.starts_with("-Wp,-U")) {
    return std::ranges::count(word, ',') == 1;
  }
  if (is_one_of(word, {"-Wa,--noexecstack", "-Wa,-mbig-obj"})) {
    return true;
  }
  if (has_side_files(word) || is_file(std::string(after(word, "=")))) {
    return false;
  }
  return starts_with_any(
             word, {"-O", "-g", "-W", "-f", "-m", "-std=", "--std=", "-pedantic", "--param="}) ||
         is_one_of(word,
                   {"-w", "-pthread", "-pipe", "-ansi", "-pg", "-pie", "-no-pie", "-shared",
                    "-static", "-rdynamic", "-s", "-undef", "-trigraphs", "-Qunused-arguments",
                    "-no-canonical-prefixes", "-static-libstdc++", "-static-libgcc"});
}

/// Takes `words[i]` as `option` with its value attached or in the next word.
std::optional<std::string> value_of(std::string_view option, const Strings& words, std::size_t& i) {
  if (!words[i].starts_with(option)) {
    return std::nullopt;
  }
  if (words[i].size() > option.size()) {
    return words[i].substr(option.size());
  }
  return i + 1 < words.size() ? std::optional(words[++i]) : std::nullopt;
}

bool read_output_option(CompileCall& call, const Strings& words, std::size_t& i) {
  const std::string& word = words[i];
  if (word == "-MD" || word == "-MMD") {
    call.depfile.wanted = true;
    call.depfile.without_system_headers = word == "-MMD";
  } else if (word == "-MP") {
    call.depfile.with_phony_targets = true;
  } else if (const auto file = value_of("-MF", words, i)) {
    call.depfile.file = *file;
  } else if (const auto target = value_of("-MT", words, i)) {
    call.depfile.targets.push_back(*target);
  } else if (const auto unquoted = value_of("-MQ", words, i)) {
    call.depfile.targets.push_back(replace_all(replace_all(*unquoted, "$", "$$"), " ", "\\ "));
  } else if (const auto output =
                 word.starts_with("-obj") ? std::nullopt : value_of("-o", words, i)) {
    call.output = *output;
  } else {
    return false;
  }
  return true;
}

bool read_valued_option(CompileCall& call, const Strings& words, std::size_t& i) {
  for (const char* option : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (const auto folder = value_of(option, words, i)) {
      add_include_folder(call, option, *folder);
      return true;
    }
  }
  for (const char* option : {"-include", "-imacros"}) {
    if (const auto file = words[i] == "-include-pch" ? std::nullopt : value_of(option, words, i)) {
      add_forced_include(call, option, *file);
      return true;
    }
  }
  for (const char* option : {"-L", "-l", "-Xlinker", "-Wl,"}) {
    if (value_of(option, words, i)) {
      return true;  // Only the linker reads it.
    }
  }
  for (const char* option : {"-fdebug-prefix-map=", "-ffile-prefix-map=", "-fmacro-prefix-map="}) {
    if (const auto map = value_of(option, words, i)) {
      call.key.push_back(
          {option + std::string(after(*map, "=")), std::string(before_any(*map, "=")), true});
      return true;
    }
  }
  if (const auto definition = value_of("-D", words, i)) {
    add_definition(call, *definition);
  } else if (const auto name = value_of("-U", words, i)) {
    call.key.push_back({"-U", *name});
  } else if (const auto language = value_of("-x", words, i)) {
    if (!is_one_of(*language, {"c", "c++"})) {
      call.refuse("its language is " + *language);
    }
    call.key.push_back({"-x", *language});
  } else if (const auto parameter = value_of("--param", words, i)) {
    call.key.push_back({"--param", *parameter});
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool read_host_option(CompileCall& call, const Strings& words, std::size_t& i) {
  const std::string& word = words[i];
  if (read_output_option(call, words, i)) {
    return false;
  }
  if (read_valued_option(call, words, i)) {
    return true;
  }
  if (word.starts_with('@')) {
    read_host_options(call, read_options_file(call, word.substr(1)));
    return true;
  }
  if (!word.starts_with('-') || word == "-") {
    call.sources.push_back(word);
    return true;
  }
  call.key.push_back({word});
  const bool moves_system_folders =
      starts_with_any(word,
                      {"--sysroot=", "--target=", "--gcc-toolchain=", "-stdlib=", "-nostdinc"}) ||
      is_one_of(word, {"-m32", "-m64", "-mx32"});
  // CMake reads only the include folders from that output, and they are in the key.
  const bool lists_search_folders = word == "-v" && call.is_configure_probe;
  if (word == "-c") {
    call.output_extension = ".o";
  } else if (is_one_of(word, {"-E", "-M", "-MM", "-fsyntax-only", "--version", "--help", "-###"})) {
    call.compiles_nothing = true;
  } else if (moves_system_folders) {
    call.system_flags.push_back(word);
  } else if (!is_self_contained(word) && !lists_search_folders) {
    call.refuse("the option " + std::string(before_any(word, "=,")) + " is not known to be safe");
  }
  call.for_native_cpu = call.for_native_cpu || contains(word, "=native");
  return true;
}

void read_host_options(CompileCall& call, const Strings& words, Strings* kept) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t first = i;
    const bool passed_on = read_host_option(call, words, i);
    if (passed_on) {
      keep_words(words, first, i, kept);
    } else {
      drop_output_option(call, words[first], kept);
    }
  }
}

void read_host_options(CompileCall& call, std::string_view text) {
  read_host_options(call, split_options(call, text), nullptr);
}

}  // namespace cudaci
