#pragma once

#include "compiler_command/compile_call.hpp"
#include "launcher/protocol/protocol.hpp"

namespace cudaci {

/// The compiler and its arguments, as the caller gave them.
struct CompilerCommand {
  fs::path compiler;
  Strings arguments;
  Environment environment;

  bool is_nvcc() const { return is_nvcc_program(compiler); }
  CompileCall parse() const {
    return parse_compile_call(is_nvcc() ? CompilerKind::nvcc : CompilerKind::host, arguments,
                              environment);
  }
};

}  // namespace cudaci
