#pragma once

#include "base/os/change_watch.hpp"
#include "compiler_cache/lookup/include_facts.hpp"
#include "compiler_cache/lookup/path_aliases.hpp"

namespace cudaci {

/// The same wherever the aliased folders are.
std::string preprocessed_fingerprint(const std::string& text, const PathAliases& aliases);

/// `dependencies` is the -MD list of a compile that began after `watch`; `search_folders` are all
/// its include folders.
IncludeFacts gather_include_facts(const CompileCall& call, const Strings& dependencies,
                                  const Strings& search_folders, const PathAliases& aliases,
                                  const fs::path& memos, ChangeWatch& watch,
                                  const Preprocessor& preprocess);

}  // namespace cudaci
