#pragma once

#include <list>

#include "base/os/process.hpp"

/// The guardian is a process that outlives this one. If this one dies without dismissing it, as
/// after `kill -9`, it kills all that this one started.
namespace cudaci {

/// What to undo besides processes, if this one is signalled or killed.
struct Cleanup {
  Command command;
  Paths trees;
  /// Removed after the trees, in order, if they are empty.
  Paths empty_folders;
  /// For stderr, after a signal.
  std::string last_words;

  void remove_files() const;
};

/// Call it before any thread starts.
void start_guardian();
void dismiss_guardian();
/// 0 if there is none.
pid_t guardian_id();
/// In a child, before it starts its program: lets the guardian know it and its descendants.
void mark_for_guardian();

/// While it lives, a signal or a kill leads to its cleanup. An ordinary end does not.
class PendingCleanup {
 public:
  explicit PendingCleanup(Cleanup cleanup);
  PendingCleanup(const PendingCleanup&) = delete;
  PendingCleanup& operator=(const PendingCleanup&) = delete;
  ~PendingCleanup();

  static std::vector<Cleanup> all();

 private:
  std::list<Cleanup>::iterator m_place;
};

}  // namespace cudaci
