#pragma once

#include "cache/launcher/include_facts.hpp"

namespace cudaci::launcher {

/// Fingerprints the files that were read, and orders the facts so that they are quick to check.
void seal(IncludeFacts& facts, const PathAliases& aliases, const fs::path& notes);

bool still_hold(const IncludeFacts& facts, const PathAliases& aliases, const fs::path& notes);

}  // namespace cudaci::launcher
