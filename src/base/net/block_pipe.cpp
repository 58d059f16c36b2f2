#include "base/net/block_pipe.hpp"

#include "base/os/clock.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_block_size = 256 * k_kib;
constexpr std::size_t k_blocks = 8;

}  // namespace

bool BlockPipe::flush() {
  const Stopwatch watch;
  std::unique_lock lock(m_mutex);
  // Sleeping until it is half empty halves the number of thread switches.
  if (m_full.size() >= k_blocks) {
    m_changed.wait(lock, [&] { return m_full.size() <= k_blocks / 2 || m_abandoned; });
  }
  m_seconds_blocked += watch.seconds();
  m_full.push_back(std::exchange(m_filling, {}));
  if (!m_spare.empty()) {
    m_filling = std::move(m_spare.back());
    m_spare.pop_back();
    m_filling.clear();
  }
  m_changed.notify_all();
  return !m_abandoned;
}

bool BlockPipe::write(std::string_view bytes) {
  while (!bytes.empty()) {
    m_filling.reserve(k_block_size);
    const std::string_view part = bytes.substr(0, k_block_size - m_filling.size());
    m_filling += part;
    bytes.remove_prefix(part.size());
    if (m_filling.size() == k_block_size && !flush()) {
      return false;
    }
  }
  return true;
}

void BlockPipe::close(std::exception_ptr error) {
  if (!m_filling.empty()) {
    flush();
  }
  const std::scoped_lock lock(m_mutex);
  m_closed = true;
  m_error = std::move(error);
  m_changed.notify_all();
}

std::string_view BlockPipe::read() {
  std::unique_lock lock(m_mutex);
  m_changed.wait(lock, [&] { return !m_full.empty() || m_closed; });
  if (m_full.empty()) {
    if (m_error) {
      std::rethrow_exception(m_error);
    }
    return {};
  }
  m_spare.push_back(std::exchange(m_reading, std::move(m_full.front())));
  m_full.pop_front();
  if (m_full.size() <= k_blocks / 2) {
    m_changed.notify_all();
  }
  return m_reading;
}

void BlockPipe::abandon() {
  const std::scoped_lock lock(m_mutex);
  m_abandoned = true;
  m_changed.notify_all();
}

}  // namespace cudaci
