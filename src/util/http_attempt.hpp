#pragma once

#include <curl/curl.h>

#include <exception>

#include "util/http.hpp"

namespace cudaci {

/// One request on one connection, with no redirect or retry. HttpClient is built on it.
struct HttpAttempt {
  const HttpOptions& options;
  const HttpRequest& request;
  const BodySink& sink;
  /// Where to ask, which differs from the request's address after a redirect.
  Url url;
  /// Bytes that `sink` has had, from earlier attempts too.
  std::uint64_t delivered = 0;

  HttpResponse response;
  CURLcode result = CURLE_OK;
  std::string error_text;
  /// The sink has all that it wants, so an aborted transfer is no failure.
  bool finished = false;

  bool body_started = false;
  std::uint64_t to_skip = 0;
  std::exception_ptr sink_error;

  void perform(CURL* curl);
};

}  // namespace cudaci
