#pragma once

#include <atomic>
#include <mutex>

#include "base/os/clock.hpp"

namespace cudaci {

/// Shows bytes, rate and time left: one live line on a terminal, a line now and then in CI.
class TransferProgress {
 public:
  explicit TransferProgress(std::uint64_t total) : m_total(total) {}

  /// Safe to call from many threads.
  void advance(std::uint64_t bytes);
  std::uint64_t done() const { return m_done; }
  double seconds() const { return m_watch.seconds(); }

 private:
  std::uint64_t m_total;
  std::atomic<std::uint64_t> m_done = 0;
  Stopwatch m_watch;
  std::mutex m_showing;
  double m_last_shown = 0;
};

}  // namespace cudaci
