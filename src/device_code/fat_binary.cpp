#include "device_code/fat_binary.hpp"

#include <cstring>

#include "base/os/files.hpp"
#include "base/os/fingerprint.hpp"

namespace cudaci {

std::vector<std::string_view> fat_binaries_in(std::string_view bytes) {
  // The magic number, version 1 and the header's size of 16; the size of the rest follows.
  constexpr std::string_view start("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
  constexpr std::size_t header_size = 16;
  std::vector<std::string_view> found;
  while (bytes.size() >= header_size) {
    const auto* header = static_cast<const char*>(
        ::memmem(bytes.data(), bytes.size() - sizeof(std::uint64_t), start.data(), start.size()));
    if (header == nullptr) {
      break;
    }
    std::uint64_t size = 0;
    std::memcpy(&size, header + start.size(), sizeof size);
    bytes.remove_prefix(static_cast<std::size_t>(header - bytes.data()));
    // Code that looks for fat binaries holds the magic number too.
    const bool is_whole = size > 0 && size <= bytes.size() - header_size;
    if (is_whole) {
      found.push_back(bytes.substr(0, header_size + size));
    }
    bytes.remove_prefix(is_whole ? found.back().size() : start.size());
  }
  return found;
}

bool is_device_code_file(const fs::path& path) {
  return is_one_of(path.extension().native(), {".cubin", ".fatbin", ".ptx"});
}

Strings device_code_fingerprints(const fs::path& path) {
  if (!is_file(path)) {
    return {};
  }
  const MappedFile file(path);
  Strings fingerprints;
  const auto pieces =
      is_device_code_file(path) ? std::vector{file.bytes()} : fat_binaries_in(file.bytes());
  for (const std::string_view code : pieces) {
    fingerprints.push_back(fingerprint(code));
  }
  return fingerprints;
}

}  // namespace cudaci
