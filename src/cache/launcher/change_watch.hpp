#pragma once

#include <ctime>
#include <map>
#include <optional>

#include "cache/launcher/inodes.hpp"
#include "util/strings.hpp"

namespace cudaci::launcher {

/// The facts of a compile are gathered after it. They describe what the compiler saw only if
/// nothing that they rest on has changed since it began.
class ChangeWatch {
 public:
  /// Starts now. `folders` are listed, so that a build may write other names into them meanwhile.
  explicit ChangeWatch(const Strings& folders);

  /// True if one of those folders was replaced, or one of `paths` may have been written, created,
  /// replaced or removed. A folder counts by its identity, and not by what it holds.
  bool saw_change(const Strings& paths) const;

 private:
  using Listing = std::map<std::string, ino_t>;
  using Listings = std::map<FileId, Listing>;

  bool is_after_start(const timespec& moment) const;
  // `current` keeps the folders that have been listed a second time.
  bool may_have_changed(std::string path, Listings& current) const;
  std::optional<bool> entry_changed(std::string path, Listings& current) const;

  timespec m_started{};
  std::map<std::string, std::optional<FileId>> m_folders;
  Listings m_listings;
};

}  // namespace cudaci::launcher
