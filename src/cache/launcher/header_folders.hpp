#pragma once

#include "cache/launcher/compile_call.hpp"
#include "cache/launcher/path_aliases.hpp"

namespace cudaci::launcher {

/// A guess, before a compile, at the project's folders in which it will look for headers. They are
/// the ones worth watching, since a build may write into them; a wrong guess only costs an entry.
Strings likely_header_folders(const CompileCall& call, const PathAliases& aliases);

}  // namespace cudaci::launcher
