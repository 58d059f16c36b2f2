#include "base/net/download.hpp"

#include <cerrno>
#include <future>
#include <semaphore>

#include "base/os/files.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::uint64_t k_range_size = 4 * k_mib;
constexpr std::size_t k_most_ranges_per_file = 8;
/// Ranges in flight beyond each file's first, for the whole process. This bounds memory.
constexpr std::ptrdiff_t k_shared_ranges = 14;
constexpr double k_seconds_before_judging = 0.25;
constexpr double k_seconds_worth_splitting = 1;

std::counting_semaphore<k_shared_ranges> g_range_slots(k_shared_ranges);

struct ReleaseSlot {
  void operator()(std::counting_semaphore<k_shared_ranges>* slots) const { slots->release(); }
};

struct PendingRange {
  std::unique_ptr<std::counting_semaphore<k_shared_ranges>, ReleaseSlot> slot;
  std::future<std::string> bytes;
};

}  // namespace

Download::Download(const HttpClient& http, DownloadRequest request)
    : m_http(http), m_request(std::move(request)) {
  m_thread = std::thread([this] {
    try {
      transfer();
      m_pipe.close();
    } catch (...) {
      m_pipe.close(std::current_exception());
    }
  });
}

Download::~Download() {
  m_cancelled = true;
  m_pipe.abandon();
  m_thread.join();
}

bool Download::deliver(std::string_view bytes) {
  m_received += bytes.size();
  m_hash.update(bytes);
  if (m_request.progress != nullptr) {
    m_request.progress->advance(bytes.size());
  }
  const bool overlong = m_request.size != 0 && m_received > m_request.size;
  return !overlong && m_pipe.write(bytes);
}

bool Download::serves_ranges() {
  try {
    return m_http
               .get({.url = m_request.url,
                     .authorizer = m_request.authorizer,
                     .length = 1,
                     .needs_range = true,
                     .cancelled = &m_cancelled})
               .status == 206;
  } catch (const Error&) {
    return false;  // The stream that works carries on.
  }
}

bool Download::fetch_as_stream() {
  std::optional<Stopwatch> since_first_byte;
  bool judged = m_request.url.is_local();
  bool split = false;
  const auto on_bytes = [&](std::string_view bytes) {
    if (!deliver(bytes)) {
      return false;
    }
    if (!since_first_byte) {
      since_first_byte.emplace();
    }
    const double seconds = since_first_byte->seconds();
    if (judged || seconds < k_seconds_before_judging ||
        m_request.size < m_received + 2 * k_range_size) {
      return true;
    }
    // More connections help only if the network, not the reader, sets the pace.
    const bool network_bound = m_pipe.seconds_blocked() < 0.05 * seconds;
    const double seconds_left = seconds * static_cast<double>(m_request.size - m_received) /
                                static_cast<double>(m_received);
    judged = network_bound && seconds_left > k_seconds_worth_splitting;
    split = judged && serves_ranges();
    return !split;
  };
  m_http
      .stream({.url = m_request.url, .authorizer = m_request.authorizer, .cancelled = &m_cancelled},
              on_bytes)
      .require_ok();
  return !split;
}

void Download::fetch_in_ranges() {
  const auto fetch = [this](std::uint64_t offset) {
    HttpResponse response = m_http.get({.url = m_request.url,
                                        .authorizer = m_request.authorizer,
                                        .offset = offset,
                                        .length = std::min(k_range_size, m_request.size - offset),
                                        .cancelled = &m_cancelled});
    response.require_ok();
    return std::move(response.body);
  };
  std::deque<PendingRange> window;
  std::uint64_t next = m_received;
  while (next < m_request.size || !window.empty()) {
    while (next < m_request.size && window.size() < k_most_ranges_per_file) {
      const bool has_slot = g_range_slots.try_acquire();
      if (!has_slot && !window.empty()) {
        break;
      }
      window.emplace_back();
      window.back().slot.reset(has_slot ? &g_range_slots : nullptr);
      window.back().bytes = std::async(std::launch::async, fetch, next);
      next += k_range_size;
    }
    if (!deliver(window.front().bytes.get())) {
      return;
    }
    window.pop_front();
  }
}

void Download::transfer() {
  if (!fetch_as_stream()) {
    fetch_in_ranges();
  }
  const std::string actual = m_hash.finish();
  const char* hint =
      "nothing was installed; try again, and if it repeats, the mirror or the lock file is wrong";
  if (m_request.size != 0 && m_received > m_request.size) {
    throw unavailable(
        fmt::format("{} is larger than the expected {} bytes, so its SHA-256 cannot match",
                    m_request.url.display(), m_request.size),
        hint)
        .because(Cause::wrong_hash);
  }
  if (!m_request.sha256.empty() && actual != m_request.sha256) {
    throw unavailable(fmt::format("the SHA-256 of {} ({} bytes) is {}, but {} was expected",
                                  m_request.url.display(), m_received, actual, m_request.sha256),
                      hint)
        .because(Cause::wrong_hash);
  }
}

void save_download(const HttpClient& http, const DownloadRequest& request, const fs::path& path) {
  write_file(path, "");
  const Fd file = Fd::for_appending(path);
  Download download(http, request);
  for (auto bytes = download.peek(); !bytes.empty(); bytes = download.peek()) {
    if (!write_all(file.get(), bytes)) {
      throw file_error("write", path, errno);
    }
    download.consume(bytes.size());
  }
}

void unpack_download(const HttpClient& http, const DownloadRequest& request,
                     const std::function<void(ByteSource&)>& unpack) {
  Download download(http, request);
  try {
    unpack(download);
  } catch (const DamagedData& problem) {
    download.skip_to_end();
    throw unavailable(
        fmt::format("{} is refused: {}", request.url.display(), problem.what()),
        "nothing of it was installed; choose another version, and tell whoever publishes it");
  }
  download.skip_to_end();
}

}  // namespace cudaci
