#pragma once

#include <thread>

#include "base/formats/byte_source.hpp"
#include "base/formats/sha256.hpp"
#include "base/net/block_pipe.hpp"
#include "base/net/http.hpp"
#include "base/net/progress.hpp"

namespace cudaci {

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
