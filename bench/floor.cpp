// Usage: floor FOLDER WHEEL...
// Prints the processor seconds that no installer can avoid: one SHA-256 of each wheel, and
// inflating and writing each member, with the fastest libraries known to us.
#include <isa-l/igzip_lib.h>
#include <openssl/sha.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

template <class Number>
std::size_t number_at(const std::vector<unsigned char>& bytes, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, &bytes.at(offset), sizeof number);
  return number;
}

/// Walks the local headers of a zip file whose members are all deflated or empty.
void unpack(std::vector<unsigned char>& wheel, const std::string& prefix) {
  constexpr std::size_t local_header = 0x04034B50;
  static inflate_state state;
  std::vector<char> block(256UL * 1024);
  for (std::size_t at = 0; number_at<std::uint32_t>(wheel, at) == local_header;) {
    const bool is_deflated = number_at<std::uint16_t>(wheel, at + 8) != 0;
    const std::size_t size = number_at<std::uint32_t>(wheel, at + 18);
    at += 30 + number_at<std::uint16_t>(wheel, at + 26) + number_at<std::uint16_t>(wheel, at + 28);
    std::ofstream file(prefix + std::to_string(at));
    isal_inflate_init(&state);
    state.next_in = &wheel.at(at);
    state.avail_in = static_cast<std::uint32_t>(size);
    while (is_deflated && state.block_state != ISAL_BLOCK_FINISH) {
      state.next_out = reinterpret_cast<std::uint8_t*>(block.data());
      state.avail_out = static_cast<std::uint32_t>(block.size());
      if (isal_inflate(&state) != 0 || state.avail_out == block.size()) {
        break;
      }
      file.write(block.data(), static_cast<std::streamsize>(block.size() - state.avail_out));
    }
    at += size;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  std::clock_t total = 0;
  for (std::size_t i = 2; i < words.size(); ++i) {
    std::vector<unsigned char> wheel(std::filesystem::file_size(words[i]));
    std::ifstream(words[i]).read(reinterpret_cast<char*>(wheel.data()), std::ssize(wheel));
    const std::clock_t start = std::clock();
    std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
    SHA256(wheel.data(), wheel.size(), hash.data());
    unpack(wheel, words[1] + "/" + std::to_string(i) + "-");
    total += std::clock() - start;
  }
  std::puts(std::to_string(static_cast<double>(total) / CLOCKS_PER_SEC).c_str());
}
