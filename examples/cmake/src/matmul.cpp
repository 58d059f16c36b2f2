#include <cublas_v2.h>

#include "device_floats.hpp"

Floats matmul(int n, const Floats& a, const Floats& b) {
  const DeviceFloats device_a(a);
  const DeviceFloats device_b(b);
  const DeviceFloats product(Floats(a.size()));
  const float one = 1;
  const float zero = 0;
  cublasHandle_t handle = nullptr;
  cublasStatus_t status = cublasCreate(&handle);
  if (status == CUBLAS_STATUS_SUCCESS) {
    status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, device_a.data(), n,
                         device_b.data(), n, &zero, product.data(), n);
    cublasDestroy(handle);
  }
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(cublasGetStatusString(status));
  }
  return product.to_host();
}
