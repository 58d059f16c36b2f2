#pragma once

#include "store/store.hpp"

namespace cudaci {

/// The bytes under these folders, counting a file with several names once.
std::uint64_t disk_usage(const Paths& folders);
/// The bytes in the store's entries, without the compiler cache.
std::uint64_t entries_size(const Store& store);

/// The first way in which an entry differs from what was published; empty if it is whole.
std::string find_damage(const Store& store, const std::string& entry);

struct PruneResult {
  Strings removed;
  Strings in_use;
};

/// Removes the least recently used entries until the rest take at most `limit` bytes.
/// An entry stays if a process holds it, or has it in its environment.
PruneResult prune_store(const Store& store, std::uint64_t limit);

}  // namespace cudaci
