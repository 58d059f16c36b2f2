#define XXH_INLINE_ALL

#include "base/os/fingerprint.hpp"

#include <xxhash.h>

#include <random>

#include "base/os/file_status.hpp"
#include "base/text/records.hpp"

namespace cudaci {

std::string fingerprint(std::string_view bytes) {
  XXH128_canonical_t digest;
  XXH128_canonicalFromHash(&digest, XXH3_128bits(bytes.data(), bytes.size()));
  return to_hex({reinterpret_cast<const char*>(digest.digest), sizeof digest.digest});
}

std::string fingerprint_fields(const Strings& fields) { return fingerprint(pack_fields(fields)); }

std::string fingerprint_file(const fs::path& path) { return fingerprint(MappedFile(path).bytes()); }

std::string short_fingerprint(const Strings& fields) {
  return fingerprint_fields(fields).substr(0, 16);
}

std::string change_stamp(const fs::path& path) {
  const auto status = FileStatus::of(path);
  using std::to_string;
  return status ? join({to_string(status->id.second), to_string(status->size),
                        to_string(status->modified), to_string(status->changed)},
                       ".")
                : "";
}

std::string random_token() {
  std::random_device source;
  Strings parts;
  for (int i = 0; i < 4; ++i) {
    parts.push_back(std::to_string(source()));
  }
  return fingerprint_fields(parts);
}

}  // namespace cudaci
