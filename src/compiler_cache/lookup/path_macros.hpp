#pragma once

#include "compiler_cache/lookup/include_facts.hpp"
#include "compiler_cache/lookup/path_aliases.hpp"

/// A generated header often holds `#define SOURCE_DIR "/the/checkout"` for the sake of a test or
/// two, and every other file that includes it would miss from another checkout.
namespace cudaci {

/// Moves a header from `facts.read` to `facts.relocatable` if it defines such macros, no other
/// line or flag names any of them, and the preprocessor expands none.
void set_relocatable_headers_apart(IncludeFacts& facts, const CompileCall& call,
                                   const PathAliases& aliases, const Preprocessor& preprocess);

/// A fingerprint of a header that is the same wherever the folders in those macros are.
std::string relocated_fingerprint(std::string_view header, const PathAliases& aliases);

}  // namespace cudaci
