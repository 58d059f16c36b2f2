#include <cmath>
#include <iostream>
#include <random>
#include <string>

#include "linear_algebra.hpp"

namespace {

Floats random_floats(size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> distribution(-1, 1);
  Floats values(count);
  for (float& value : values) {
    value = distribution(engine);
  }
  return values;
}

bool agree(const Floats& gpu, const Floats& cpu) {
  for (size_t i = 0; i < cpu.size(); ++i) {
    if (!(std::abs(gpu[i] - cpu[i]) <= 1e-4F)) {
      std::cerr << "element " << i << " is " << gpu[i] << ", and should be " << cpu[i] << '\n';
      return false;
    }
  }
  return true;
}

bool saxpy_is_right() {
  const Floats x = random_floats(100003, 1);
  const Floats y = random_floats(x.size(), 2);
  Floats expected = y;
  for (size_t i = 0; i < x.size(); ++i) {
    expected[i] += 2.5F * x[i];
  }
  return agree(saxpy(2.5F, x, y), expected);
}

bool matmul_is_right() {
  const size_t n = 67;
  const Floats a = random_floats(n * n, 3);
  const Floats b = random_floats(n * n, 4);
  Floats expected(n * n);
  for (size_t i = 0; i < n * n; ++i) {
    for (size_t k = 0; k < n; ++k) {
      expected[i] += a[k * n + i % n] * b[i / n * n + k];
    }
  }
  return agree(matmul(n, a, b), expected);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const bool is_right =
        argc > 1 && std::string(argv[1]) == "matmul" ? matmul_is_right() : saxpy_is_right();
    return is_right ? 0 : 1;
  } catch (const std::exception& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
  }
}
