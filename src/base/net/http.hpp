#pragma once

#include <atomic>

#include "base/net/url.hpp"
#include "base/os/clock.hpp"
#include "base/os/environment.hpp"

namespace cudaci {

struct HttpOptions {
  /// Seconds without a byte before a connection counts as stalled.
  double timeout = 30;
  /// Attempts in a row that may fail without bringing a new byte.
  unsigned retries = 5;
  /// Refuses every request that is not for a local file.
  bool offline = false;
  /// A file of trusted certificates; the system's if empty.
  fs::path ca_file;
};

/// Gives the Authorization header to send, or "". After a 401 it is asked again, with the header
/// that was refused and the server's challenge; `challenge` is empty otherwise. Any thread may call
/// it.
using Authorizer =
    std::function<std::string(const std::string& refused, const std::string& challenge)>;

struct HttpRequest {
  Url url;
  /// Sent only to the origin of `url`, never along a redirect to another.
  Strings headers;
  Authorizer authorizer;
  /// Asks for `length` bytes from `offset`; 0 means all the rest.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  /// Gives up with status 200 where the server ignores the range, instead of skipping ahead.
  bool needs_range = false;
  bool accepts_compression = false;
  /// Ends the transfer, or the wait for a retry, when it turns true.
  const std::atomic<bool>* cancelled = nullptr;
};

struct HttpResponse {
  long status = 0;
  /// The address after redirects.
  Url url;
  /// By lower-case name.
  std::map<std::string, std::string> headers;
  /// The size of the whole file, where the server told it.
  std::optional<std::uint64_t> total_size;
  std::string body;

  bool ok() const { return status == 200 || status == 206; }
  std::string header(const std::string& name) const;
  /// Throws the error that explains a status other than success.
  void require_ok() const;
};

/// Takes the next bytes of a body; returns false to end the transfer early.
using BodySink = std::function<bool(std::string_view)>;

/// One request on one connection, with no redirect or retry.
struct HttpAttempt {
  enum class Failure : std::uint8_t { none, interrupted, unreachable, untrusted, malformed };

  const HttpOptions& options;
  const HttpRequest& request;
  const BodySink& sink;
  /// Where to ask, which differs from the request's address after a redirect.
  Url url;
  std::string authorization;
  /// Bytes that `sink` has had, from earlier attempts too.
  std::uint64_t delivered = 0;

  HttpResponse response;
  Failure failure = Failure::none;
  std::string error_text;
};

/// Carries out an attempt, from any thread.
using HttpTransport = std::function<void(HttpAttempt&)>;

/// Fetches http, https and file addresses, with retries, resumption and reused connections.
/// Safe to use from many threads.
class HttpClient {
 public:
  /// Through libcurl.
  explicit HttpClient(HttpOptions options);
  HttpClient(HttpOptions options, HttpTransport transport, const Clock& clock = system_clock())
      : m_options(std::move(options)), m_transport(std::move(transport)), m_clock(clock) {}

  /// Gives each byte to `sink` once and in order, however often the connection drops.
  /// A refusal such as 404 is returned; a server that stays unreachable is an error.
  HttpResponse stream(const HttpRequest& request, const BodySink& sink) const;
  /// Fetches a page or a small file into the response's body.
  HttpResponse get(const HttpRequest& request) const;
  /// The size of a file, at the cost of one byte.
  std::optional<std::uint64_t> size_of(const Url& url) const;

  const HttpOptions& options() const { return m_options; }
  bool offline() const { return m_options.offline; }

 private:
  HttpOptions m_options;
  HttpTransport m_transport;
  const Clock& m_clock;
};

/// The CA file that the usual variables name, else the configured one, else that of this Linux
/// distribution.
fs::path find_ca_file(const Environment& environment, const fs::path& configured);

}  // namespace cudaci
