/// One block sums one row.
template <int threads>
__global__ void row_sums(int n, const float* x, float* sums) {
  __shared__ float partial[threads];
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += threads) {
    sum += x[blockIdx.x * n + i];
  }
  partial[threadIdx.x] = sum;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      partial[threadIdx.x] += partial[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = partial[0];
  }
}
