#pragma once

#include "base/text/paths.hpp"

struct SHA256state_st;  // NOLINT(readability-identifier-naming): OpenSSL's

namespace cudaci {

class Sha256 {
 public:
  Sha256();
  ~Sha256();

  void update(std::string_view bytes);
  /// The digest, as 64 hex digits. Call it once.
  std::string finish();

 private:
  std::unique_ptr<SHA256state_st> m_state;
};

std::string sha256_of(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
bool is_sha256(std::string_view text);

}  // namespace cudaci
