// The comparison of kernel checks alone, for bench/comparison.py. Prints its peak memory.

#include <iostream>

#include "base/os/files.hpp"
#include "base/text/units.hpp"
#include "verify/kernels/comparison.hpp"

int main(int /*argc*/, char** argv) {
  using namespace cudaci;
  const Comparison comparison = compare_arrays(argv[1], argv[2], Tolerance::default_for({}));
  const std::string status = read_file_start("/proc/self/status", 4096);
  std::cout << format_size(parse_size(before_any(after(status, "VmHWM:"), "\n")).value_or(0))
            << '\n';
  return comparison.wrong == 0 ? 0 : 1;
}
