#include "base/net/progress.hpp"

#include "base/os/log.hpp"
#include "base/text/units.hpp"

namespace cudaci {

void TransferProgress::advance(std::uint64_t bytes) {
  const std::uint64_t done = m_done += bytes;
  const std::unique_lock lock(m_showing, std::try_to_lock);
  const double now = m_watch.seconds();
  if (!lock || done == 0 || now - m_last_shown < (log::is_interactive() ? 0.1 : 2.0)) {
    return;
  }
  m_last_shown = now;
  const double rate = static_cast<double>(done) / now;
  const std::uint64_t total = std::max(m_total, done);
  const std::string text =
      fmt::format("  {} of {}, {}/s, {} left", format_size(done), format_size(total),
                  format_size(static_cast<std::uint64_t>(rate)),
                  format_duration(static_cast<double>(total - done) / rate));
  if (log::is_interactive()) {
    log::transient(text);
  } else {
    log::line(text);
  }
}

}  // namespace cudaci
