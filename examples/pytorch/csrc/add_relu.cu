#include <cstdint>

__global__ void add_relu(const float* a, const float* b, float* out, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) {
    out[i] = fmaxf(a[i] + b[i], 0);
  }
}

void launch_add_relu(const float* a, const float* b, float* out, int64_t count,
                     cudaStream_t stream) {
  add_relu<<<(count + 255) / 256, 256, 0, stream>>>(a, b, out, count);
}
