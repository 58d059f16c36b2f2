#include <cstdio>

constexpr int k_bins = 10;
constexpr int k_count = 1000;

__global__ void histogram(int* bins) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < k_count) {
    atomicAdd(&bins[i % k_bins], 1);
  }
}

int main() {
  int* device_bins = nullptr;
  int bins[k_bins] = {};
  cudaMalloc(&device_bins, sizeof bins);
  cudaMemset(device_bins, 0, sizeof bins);
  histogram<<<(k_count + 255) / 256, 256>>>(device_bins);
  cudaMemcpy(bins, device_bins, sizeof bins, cudaMemcpyDeviceToHost);
  cudaFree(device_bins);
  for (const int count : bins) {
    if (count != k_count / k_bins) {
      std::printf("a bin holds %d: %s\n", count, cudaGetErrorString(cudaGetLastError()));
      return 1;
    }
  }
}
