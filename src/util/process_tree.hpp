#pragma once

#include <sys/types.h>

#include <functional>

namespace cudaci {

/// From now on SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGPIPE end every descendant, even those that
/// left their session or ignore the signal, and then this process. That takes at most five seconds.
void stop_process_tree_on_signal();

/// Leaves Ctrl-C to the child in the foreground, to which the terminal sends it as well.
void leave_terminal_interrupts_to_child();

/// Sets what to undo on such a signal besides processes. It runs on another thread.
void set_signal_cleanup(std::function<void()> cleanup);

/// Never returns once a signal is being handled, so that no next step starts meanwhile.
void wait_here_if_stopping();

/// Kills a process, its process group and its descendants.
void kill_process_tree(pid_t pid);

}  // namespace cudaci
