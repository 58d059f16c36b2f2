// Launches the kernels that its arguments name on the stand-in driver. It takes the place of a
// project's test, since the real CUDA runtime runs only on the real driver. The kernel `slow`
// takes a fifth of a second.

#include <chrono>
#include <string_view>
#include <thread>

#include "driver.hpp"

int main(int argc, char** argv) {
  void* context = nullptr;
  int result = cuInit(0);
  if (result == 0) {
    result = cuDevicePrimaryCtxRetain(&context, 0);
  }
  for (int i = 1; i < argc && result == 0; ++i) {
    void* kernel = nullptr;
    cuModuleGetFunction(&kernel, nullptr, argv[i]);
    result = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
    if (std::string_view(argv[i]) == "slow") {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }
  return result == 0 ? 0 : 1;
}
