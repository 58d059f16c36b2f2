#pragma once

#include "compiler_command/compile_call.hpp"

namespace cudaci {

/// Passes on the words `first` to `last`.
void keep_words(const Strings& words, std::size_t first, std::size_t last, Strings* kept);
/// Leaves out an option that names an output, or refuses the call if it cannot be taken out.
void drop_output_option(CompileCall& call, const std::string& option, const Strings* kept);

/// `kept` receives the arguments to pass on. It is null for options inside a file, a variable or
/// -Xcompiler, which reach the compiler untouched and so must not name outputs.
void read_nvcc_options(CompileCall& call, const Strings& words, Strings* kept);
void read_nvcc_options(CompileCall& call, std::string_view text);

}  // namespace cudaci
