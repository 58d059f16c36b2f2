// Faulty ways to compute y = 2 x. expected.txt says what must be said of each.

#define INDEX static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void wrong_factor(int n, float* x, float* y) {
  if (INDEX < n) {
    y[INDEX] = 2.001F * x[INDEX];
  }
}

__global__ void one_wrong_element(int n, float* x, float* y) {
  if (INDEX < n) {
    y[INDEX] = INDEX == 517 ? 9 : 2 * x[INDEX];
  }
}

__global__ void misses_the_tail(int n, float* x, float* y) {
  if (INDEX < n / 256 * 256) {
    y[INDEX] = 2 * x[INDEX];
  }
}

__global__ void writes_nothing(int, float*, float*) {}

__global__ void writes_past_the_end(int n, float* x, float* y) {
  if (INDEX <= n) {
    y[INDEX] = INDEX < n ? 2 * x[INDEX] : 0;
  }
}

__global__ void writes_before_the_start(int n, float* x, float* y) {
  if (INDEX == 0) {
    y[-1] = 0;
  }
  if (INDEX < n) {
    y[INDEX] = 2 * x[INDEX];
  }
}

__global__ void changes_its_input(int n, float* x, float* y) {
  if (INDEX < n) {
    y[INDEX] = x[INDEX] *= 2;
  }
}

__global__ void makes_a_nan(int n, float* x, float* y) {
  if (INDEX < n) {
    y[INDEX] = INDEX == 3 ? sqrtf(-2 - x[INDEX]) : 2 * x[INDEX];
  }
}

__global__ void adds_to_its_output(int n, float* x, float* y) {
  if (INDEX < n) {
    y[INDEX] += 2 * x[INDEX];
  }
}

__device__ int launches;

/// Within the tolerance both times, so only comparing the repeats shows it.
__global__ void differs_between_repeats(int n, float* x, float* y) {
  if (INDEX < n) {
    y[INDEX] = 2 * x[INDEX] + (INDEX == 0 ? 1e-6F * atomicAdd(&launches, 1) : 0);
  }
}

__global__ void hides_behind_tiny_values(int n, float*, float* y) {
  if (INDEX < n) {
    y[INDEX] = 0;
  }
}

__global__ void hangs(int, float* x, float*) {
  while (*static_cast<volatile float*>(x) < 5) {
  }
}
