#pragma once

#include "launcher/compile_call.hpp"

/// Reads compiler options into a CompileCall. Whatever is not known to be safe refuses it.
namespace cudaci::launcher {

// `kept` receives the arguments to pass on. It is null for options inside a file, a variable or
// -Xcompiler, which reach the compiler untouched and so must not name outputs.
void read_nvcc_options(CompileCall& call, const Strings& words, Strings* kept);
void read_host_options(CompileCall& call, const Strings& words, Strings* kept);

// The same for options that are still one text.
void read_nvcc_options(CompileCall& call, std::string_view text);
void read_host_options(CompileCall& call, std::string_view text);

/// Reads the host compiler's option at `words[i]`, and moves `i` to its last word.
/// False if it is to be left out of the arguments that are passed on.
bool read_host_option(CompileCall& call, const Strings& words, std::size_t& i);

/// Flags for ptxas, cicc and the like: safe unless they could read or write a file.
void read_tool_flags(CompileCall& call, const std::string& option, const std::string& flags);

void add_include_folder(CompileCall& call, const std::string& option, const std::string& folder);
void add_forced_include(CompileCall& call, const std::string& option, const std::string& file);
void add_definition(CompileCall& call, const std::string& definition);
/// Splits options that came as one text; refuses the call if that fails.
Strings split_options(CompileCall& call, std::string_view text);
/// The text of an options file. Refuses the call if it is unreadable or one of too many.
std::string read_options_file(CompileCall& call, const std::string& path);
/// Passes on the words `first` to `last`, or refuses an output option that cannot be taken out.
void keep_words(CompileCall& call, const Strings& words, std::size_t first, std::size_t last,
                bool passed_on, Strings* kept);

}  // namespace cudaci::launcher
