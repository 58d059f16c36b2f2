#pragma once

#include "base/os/process.hpp"
#include "compiler_command/compiler_command.hpp"

namespace cudaci {

/// CMake identifies nvcc in every configure step. One verbose call compiles and links a program,
/// which takes seconds; CMake then reads the steps that nvcc printed, and the program.
///
/// If `command` is that call, this has nvcc list its steps, takes the object from the cache and
/// has nvcc link it. Returns nothing for another call, or if a step fails: the call must then run
/// as it is.
std::optional<CapturedOutput> answer_cmake_identification(const CompilerCommand& command);

}  // namespace cudaci
