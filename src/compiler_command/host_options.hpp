#pragma once

#include "compiler_command/compile_call.hpp"

namespace cudaci {

/// `kept` is as for read_nvcc_options.
void read_host_options(CompileCall& call, const Strings& words, Strings* kept);
void read_host_options(CompileCall& call, std::string_view text);

/// Reads the host compiler's option at `words[i]`, and moves `i` to its last word.
/// False if it is to be left out of the arguments that are passed on.
bool read_host_option(CompileCall& call, const Strings& words, std::size_t& i);

}  // namespace cudaci
