#pragma once

#include <ctime>

#include "base/os/file_status.hpp"

namespace cudaci {

/// The facts of a compile are gathered after it. They describe what the compiler saw only if
/// nothing that they rest on has changed since it began, not even for a moment.
///
/// Change times prove that for most paths. A folder that the build writes into has a new one all
/// the time, so there the kernel is asked to report each name that comes or goes. Whatever neither
/// can vouch for counts as changed.
class ChangeWatch {
 public:
  /// Starts now, and watches `folders` and those above them. Files under `linked` may gain hard
  /// links meanwhile, as they do when the store lays out another root.
  ChangeWatch(const Strings& folders, Strings linked);

  /// True if one of `paths`, or a folder or link on the way to it, may have been written, created,
  /// moved or removed. A folder counts by its identity, and not by what it holds.
  bool saw_change(const Strings& paths);

 private:
  void watch(const fs::path& folder);
  void read_events();
  bool is_after_start(const timespec& moment) const;
  bool is_steady(const fs::path& path);
  bool is_steady_entry(const fs::path& path);

  Strings m_linked;
  timespec m_started{};
  Fd m_events;
  /// By folder, inotify's number for it.
  std::map<FileId, int> m_watches;
  /// The names that came or went, each with that number.
  std::set<std::pair<int, std::string>> m_touched;
  std::map<std::string, bool> m_steady;
};

}  // namespace cudaci
