#pragma once

#include "base/net/http.hpp"

namespace cudaci {

/// libcurl, with connections that are reused.
HttpTransport curl_transport();

}  // namespace cudaci
