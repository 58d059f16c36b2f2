#pragma once

#include <vector>

using Floats = std::vector<float>;

/// a * x + y, by a kernel of our own.
Floats saxpy(float a, const Floats& x, const Floats& y);
/// The product of two n by n matrices in column-major order, by cuBLAS.
Floats matmul(int n, const Floats& a, const Floats& b);
