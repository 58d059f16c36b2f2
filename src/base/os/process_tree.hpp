#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <thread>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"

namespace cudaci {

/// From now on SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGPIPE end every descendant, even those that
/// left their session or ignore the signal, and then this process. That takes at most five seconds.
void stop_process_tree_on_signal();

/// Leaves Ctrl-C to the child in the foreground, to which the terminal sends it as well.
void leave_terminal_interrupts_to_child();

/// Never returns once a signal is being handled, so that no next step starts meanwhile.
void wait_here_if_stopping();

/// Kills a process, its process group and its descendants.
void kill_process_tree(pid_t pid);

/// The machine's living processes at one moment.
struct ProcessTree {
  std::multimap<pid_t, pid_t> children;

  static ProcessTree read();
  /// Each once, and `roots` first.
  std::vector<pid_t> with_descendants(std::vector<pid_t> roots) const;
};

}  // namespace cudaci
