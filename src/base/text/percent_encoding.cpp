#include "base/text/percent_encoding.hpp"

#include <curl/curl.h>

namespace cudaci {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

}  // namespace

// libcurl takes a length of 0 for that of a C string, so both pass it one.

std::string percent_encode(std::string_view text, std::string_view kept) {
  const CurlText escaped(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
      curl_free);
  std::string encoded = escaped.get();
  for (const char c : kept) {
    encoded = replace_all(encoded, percent_encode({&c, 1}), {&c, 1});
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  int size = 0;
  const CurlText decoded(
      curl_easy_unescape(nullptr, std::string(text).c_str(), static_cast<int>(text.size()), &size),
      curl_free);
  return {decoded.get(), static_cast<std::size_t>(size)};
}

}  // namespace cudaci
