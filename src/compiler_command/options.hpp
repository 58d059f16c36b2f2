#pragma once

#include "compiler_command/compile_call.hpp"

/// Reads compiler options into a CompileCall. Whatever is not known to be safe refuses it.
namespace cudaci {

/// Flags for ptxas, cicc and the like: safe unless they could read or write a file.
void read_tool_flags(CompileCall& call, const std::string& option, const std::string& flags);

void add_include_folder(CompileCall& call, const std::string& option, const std::string& folder);
void add_forced_include(CompileCall& call, const std::string& option, const std::string& file);
void add_definition(CompileCall& call, const std::string& definition);
/// Splits options that came as one text; refuses the call if that fails.
Strings split_options(CompileCall& call, std::string_view text);
/// The text of an options file. Refuses the call if it is unreadable or one of too many.
std::string read_options_file(CompileCall& call, const std::string& path);

}  // namespace cudaci
