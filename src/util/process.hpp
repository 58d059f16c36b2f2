#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "util/environment.hpp"

namespace cudaci {

using OutputSink = std::function<void(std::string_view)>;

struct Command {
  /// The program, found on `environment`'s PATH, and its arguments. No shell reads them.
  Strings arguments;
  Environment environment;
  /// The working folder; ours if empty.
  fs::path folder;
  /// Seconds until the program and all that it started are killed; 0 for no limit.
  double timeout = 0;
};

struct ProcessStatus {
  /// The exit status, or 128 plus the signal that ended it.
  int code = 0;
  int signal = 0;
  bool timed_out = false;

  bool ok() const { return code == 0 && !timed_out; }
  /// "exit status 3", "signal 11 (Segmentation fault)" or "timeout".
  std::string describe() const;
};

struct CapturedOutput {
  ProcessStatus status;
  std::string out;
  std::string err;
};

/// Runs a program with no input. Without `on_error`, both streams go to `on_output` in order.
ProcessStatus run_process(const Command& command, const OutputSink& on_output,
                          const OutputSink& on_error = {});
/// Runs a program on our own terminal and open files.
ProcessStatus run_attached(const Command& command);
CapturedOutput capture(const Command& command);

}  // namespace cudaci
