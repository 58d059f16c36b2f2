#pragma once

#include "cache/launcher/include_facts.hpp"

namespace cudaci::launcher {

/// Moves the toolkit's and the system's headers from `read` to `installed`. They are nearly all
/// that a compile reads, and we check them much faster than ccache does.
void take_over_installed_headers(IncludeFacts& facts, const PathAliases& aliases,
                                 const fs::path& notes);

/// Checks all but `read`.
bool still_hold(const IncludeFacts& facts, const PathAliases& aliases, const fs::path& notes);

}  // namespace cudaci::launcher
