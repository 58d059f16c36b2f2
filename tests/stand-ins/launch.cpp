// Launches the kernels that its arguments name on the stand-in driver. It takes the place of a
// project's test, since the real CUDA runtime runs only on the real driver.

#include "driver.hpp"

int main(int argc, char** argv) {
  int result = cuInit(0);
  for (int i = 1; i < argc && result == 0; ++i) {
    void* kernel = nullptr;
    cuModuleGetFunction(&kernel, nullptr, argv[i]);
    result = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  }
  return result == 0 ? 0 : 1;
}
