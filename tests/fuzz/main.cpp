// The libFuzzer target. tests/fuzz/run builds it.

#include <cstdlib>

#include "base/os/files.hpp"
#include "parsers.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  int number = 0;
  for (const auto& seed : cudaci::fuzz::seeds()) {
    cudaci::replace_file("corpus/seed-" + std::to_string(number++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cudaci::fuzz::parse_anything({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
