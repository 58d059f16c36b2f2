#include "device_floats.hpp"

__global__ void saxpy_kernel(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    y[i] += a * x[i];
  }
}

Floats saxpy(float a, const Floats& x, const Floats& y) {
  const int n = static_cast<int>(x.size());
  const DeviceFloats device_x(x);
  const DeviceFloats device_y(y);
  saxpy_kernel<<<(n + 255) / 256, 256>>>(n, a, device_x.data(), device_y.data());
  check(cudaGetLastError());
  return device_y.to_host();
}
