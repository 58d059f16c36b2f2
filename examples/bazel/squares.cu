#include <cstdio>

constexpr int k_count = 100;

__global__ void squares(int* values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

bool is_right_on(int gpu) {
  int* device_values = nullptr;
  int values[k_count] = {};
  cudaSetDevice(gpu);
  cudaMalloc(&device_values, sizeof values);
  squares<<<1, k_count>>>(device_values);
  cudaMemcpy(values, device_values, sizeof values, cudaMemcpyDeviceToHost);
  cudaFree(device_values);
  for (int i = 0; i < k_count; ++i) {
    if (values[i] != i * i) {
      std::printf("GPU %d gives %d for %d: %s\n", gpu, values[i], i,
                  cudaGetErrorString(cudaGetLastError()));
      return false;
    }
  }
  return true;
}

int main(int argc, char**) {
  int gpus = 1;
  if (argc > 1 && cudaGetDeviceCount(&gpus) != cudaSuccess) {
    return 1;
  }
  for (int gpu = 0; gpu < gpus; ++gpu) {
    if (!is_right_on(gpu)) {
      return 1;
    }
  }
}
