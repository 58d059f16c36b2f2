__global__ void scale(const float* x, float factor, float* y, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) {
    y[i] = factor * x[i];
  }
}

cudaError_t launch_scale(const float* x, float factor, float* y, size_t count,
                         cudaStream_t stream) {
  scale<<<(count + 255) / 256, 256, 0, stream>>>(x, factor, y, count);
  return cudaGetLastError();
}
