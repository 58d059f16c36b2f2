// The direct functions need no provider set-up, which costs milliseconds in every process.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "base/formats/sha256.hpp"

#include <openssl/sha.h>

#include <array>

#include "base/os/files.hpp"

namespace cudaci {

Sha256::Sha256() : m_state(std::make_unique<SHA256_CTX>()) { SHA256_Init(m_state.get()); }

Sha256::~Sha256() = default;

void Sha256::update(std::string_view bytes) {
  SHA256_Update(m_state.get(), bytes.data(), bytes.size());
}

std::string Sha256::finish() {
  std::array<char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), m_state.get());
  return to_hex({digest.data(), digest.size()});
}

std::string sha256_of(std::string_view bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.finish();
}

std::string sha256_of_file(const fs::path& path) {
  Sha256 hash;
  read_in_blocks(path, [&](std::string_view block) { hash.update(block); });
  return hash.finish();
}

bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace cudaci
