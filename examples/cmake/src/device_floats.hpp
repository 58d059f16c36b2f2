#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

#include "linear_algebra.hpp"

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

/// A copy of a vector on the GPU.
class DeviceFloats {
 public:
  explicit DeviceFloats(const Floats& values) : m_count(values.size()) {
    check(cudaMalloc(&m_data, m_count * sizeof(float)));
    check(cudaMemcpy(m_data, values.data(), m_count * sizeof(float), cudaMemcpyHostToDevice));
  }
  DeviceFloats(const DeviceFloats&) = delete;
  DeviceFloats& operator=(const DeviceFloats&) = delete;
  ~DeviceFloats() { cudaFree(m_data); }

  float* data() const { return m_data; }

  Floats to_host() const {
    Floats values(m_count);
    check(cudaMemcpy(values.data(), m_data, m_count * sizeof(float), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  float* m_data = nullptr;
  size_t m_count;
};
