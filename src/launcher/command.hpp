#pragma once

#include "compiler/protocol.hpp"
#include "launcher/compile_call.hpp"

namespace cudaci::launcher {

/// The compiler and its arguments, as the caller gave them.
struct CompilerCommand {
  fs::path compiler;
  Strings arguments;
  Environment environment;

  bool is_nvcc() const { return is_nvcc_program(compiler); }
  CompileCall parse() const { return parse_compile_call(is_nvcc(), arguments, environment); }
};

}  // namespace cudaci::launcher
