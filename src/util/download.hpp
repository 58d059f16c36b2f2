#pragma once

#include <thread>

#include "util/block_pipe.hpp"
#include "util/byte_source.hpp"
#include "util/http.hpp"
#include "util/progress.hpp"
#include "util/sha256.hpp"

namespace cudaci {

struct DownloadRequest {
  Url url;
  Strings headers;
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

}  // namespace cudaci
