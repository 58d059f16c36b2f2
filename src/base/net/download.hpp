#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "base/formats/byte_source.hpp"
#include "base/formats/sha256.hpp"
#include "base/net/http.hpp"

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

struct DownloadRequest {
  Url url;
  Authorizer authorizer;
  /// What the file must be; 0 and empty where that is not known.
  std::uint64_t size = 0;
  std::string sha256;
  TransferProgress* progress = nullptr;
};

/// A file that is fetched and hashed on another thread while this one reads it. Memory stays
/// bounded, and nothing is written to disk. A slow transfer goes on in parallel ranges.
/// Reading to the end throws if the size or hash is wrong.
class Download : public ByteSource {
 public:
  Download(const HttpClient& http, DownloadRequest request);
  ~Download() override;

 protected:
  std::string_view next_block() override { return m_pipe.read(); }

 private:
  void transfer();
  /// Returns false if it stopped because ranges promise to be faster.
  bool fetch_as_stream();
  void fetch_in_ranges();
  bool serves_ranges();
  bool deliver(std::string_view bytes);

  const HttpClient& m_http;
  DownloadRequest m_request;
  BlockPipe m_pipe;
  Sha256 m_hash;
  std::uint64_t m_received = 0;
  std::atomic<bool> m_cancelled = false;
  std::thread m_thread;
};

/// The file is only to be trusted once this has returned.
void save_download(const HttpClient& http, const DownloadRequest& request, const fs::path& path);

/// Runs `unpack` on a download, and then reads the rest, which checks the hash. If the bytes
/// make no sense, a wrong hash is reported first, since it is the cause.
void unpack_download(const HttpClient& http, const DownloadRequest& request,
                     const std::function<void(ByteSource&)>& unpack);

}  // namespace cudaci
