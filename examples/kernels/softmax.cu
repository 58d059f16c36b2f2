#include <cuda_fp16.h>

extern __shared__ float shared[];

/// Combines one value from each thread of the block, whose size is a power of two.
template <class Combine>
__device__ float across_block(float value, Combine combine) {
  __syncthreads();
  shared[threadIdx.x] = value;
  for (unsigned width = blockDim.x / 2; width > 0; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width) {
      shared[threadIdx.x] = combine(shared[threadIdx.x], shared[threadIdx.x + width]);
    }
  }
  __syncthreads();
  return shared[0];
}

/// One block takes one row.
template <class Real>
__global__ void softmax(int n, const Real* x, Real* y) {
  x += blockIdx.x * n;
  y += blockIdx.x * n;
  float largest = -INFINITY;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    largest = fmaxf(largest, float(x[i]));
  }
  largest = across_block(largest, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    sum += expf(float(x[i]) - largest);
  }
  sum = across_block(sum, [](float a, float b) { return a + b; });
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    y[i] = Real(expf(float(x[i]) - largest) / sum);
  }
}
