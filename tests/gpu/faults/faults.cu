// Each fault lets the program succeed, so only the right check can catch it.

#include <string>

constexpr int k_threads = 64;

__global__ void clean(int* data) { data[threadIdx.x] = threadIdx.x; }

__global__ void out_of_bounds(int* data) { data[threadIdx.x + 1] = threadIdx.x; }

__global__ void race(int* data) {
  __shared__ volatile int cells[k_threads];
  cells[threadIdx.x] = threadIdx.x;
  data[threadIdx.x] = cells[k_threads - 1 - threadIdx.x];
}

__global__ void uninitialised(int* data) { data[threadIdx.x] += 1; }

__global__ void barrier(int* data, unsigned mask) {
  __shared__ volatile int cells[k_threads];
  if (threadIdx.x <= 16) {
    cells[threadIdx.x] = threadIdx.x;
    __syncwarp(mask);
    data[threadIdx.x] = cells[threadIdx.x];
  }
}

__global__ void hang(volatile int* data) {
  for (*data = 1; *data != 0;) {
  }
}

__global__ void captured(int* data) { data[threadIdx.x] = 1; }

bool run_graph(int* data) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  captured<<<1, k_threads, 0, stream>>>(data);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  return cudaGraphLaunch(runnable, stream) == cudaSuccess &&
         cudaStreamSynchronize(stream) == cudaSuccess;
}

int main(int, char** argv) {
  const std::string name = argv[1];
  int* data = nullptr;
  if (cudaMalloc(&data, k_threads * sizeof(int)) != cudaSuccess) {
    return 1;
  }
  if (name == "clean") {
    clean<<<1, k_threads>>>(data);
  }
  if (name == "out_of_bounds") {
    out_of_bounds<<<1, k_threads>>>(data);
  }
  if (name == "race") {
    race<<<1, k_threads>>>(data);
  }
  if (name == "uninitialised") {
    uninitialised<<<1, k_threads>>>(data);
  }
  if (name == "barrier") {
    barrier<<<1, k_threads>>>(data, 0xFFFF);
  }
  if (name == "hang") {
    hang<<<1, 1>>>(data);
  }
  if (name == "graph" && !run_graph(data)) {
    return 1;
  }
  cudaFree(data);
}
