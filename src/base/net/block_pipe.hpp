#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "base/text/strings.hpp"

namespace cudaci {

/// Carries bytes from one thread to another through a few reused blocks.
class BlockPipe {
 public:
  /// Waits while the pipe is full. False once the reader has gone.
  bool write(std::string_view bytes);
  /// Ends the data. The reader gets `error`, if there is one, after what was written.
  void close(std::exception_ptr error = nullptr);
  /// The time that write has spent waiting for the reader. Only for the writer's thread.
  double seconds_blocked() const { return m_seconds_blocked; }

  /// The next block, valid until the next call; empty at the end.
  std::string_view read();
  void abandon();

 private:
  bool flush();

  std::mutex m_mutex;
  std::condition_variable m_changed;
  std::deque<std::string> m_full;
  std::vector<std::string> m_spare;
  std::string m_filling;
  std::string m_reading;
  bool m_closed = false;
  bool m_abandoned = false;
  std::exception_ptr m_error;
  double m_seconds_blocked = 0;
};

}  // namespace cudaci
