#include "gpu/driver.hpp"

namespace cudaci {

Driver::Driver() {
  if (!m_library.is_loaded()) {
    throw DriverError(DriverError::k_not_loaded, SharedLibrary::problem());
  }
  call("cuInit", 0U);
}

void Driver::require(const char* function) const {
  if (!has(function)) {
    throw DriverError(0, fmt::format("libcuda.so.1 lacks {}", function));
  }
}

void Driver::check(const char* function, int result) const {
  if (result == 0) {
    return;
  }
  const char* name = nullptr;
  if (has("cuGetErrorName")) {
    m_library.find<int(int, const char**)>("cuGetErrorName")(result, &name);
  }
  throw DriverError(result, fmt::format("{} failed with error {}{}", function, result,
                                        name == nullptr ? "" : fmt::format(" ({})", name)));
}

DeviceContext::DeviceContext() {
  int device = 0;
  void* context = nullptr;
  m_driver.call("cuDeviceGet", &device, 0);
  m_driver.call("cuDevicePrimaryCtxRetain", &context, device);
  m_driver.call("cuCtxSetCurrent", context);
  m_driver.call("cuEventCreate", &m_start, 0U);
  m_driver.call("cuEventCreate", &m_end, 0U);
}

void* DeviceContext::load_kernel(const std::string& image, const std::string& name,
                                 Optimisation optimisation) const {
  void* module = nullptr;
  void* kernel = nullptr;
  if (optimisation == Optimisation::none) {
    int optimisation_level = 7;  // CUjit_option
    void* zero = nullptr;
    m_driver.call("cuModuleLoadDataEx", &module, image.c_str(), 1U, &optimisation_level, &zero);
  } else {
    m_driver.call("cuModuleLoadData", &module, image.c_str());
  }
  m_driver.call("cuModuleGetFunction", &kernel, module, name.c_str());
  return kernel;
}

DeviceAddress DeviceContext::allocate(std::size_t size) const {
  DeviceAddress address = 0;
  m_driver.call("cuMemAlloc_v2", &address, size);
  return address;
}

std::string DeviceContext::download(DeviceAddress address, std::size_t size) const {
  std::string bytes(size, '\0');
  m_driver.call("cuMemcpyDtoH_v2", bytes.data(), address, size);
  return bytes;
}

double DeviceContext::launch(void* kernel, const LaunchShape& shape,
                             std::vector<void*> arguments) const {
  constexpr int max_dynamic_shared_size = 8;  // CUfunction_attribute
  void* const none = nullptr;
  // Static shared memory counts towards the 48 KiB too, so any size may need the opt-in.
  if (shape.shared_bytes > 0) {
    m_driver.call("cuFuncSetAttribute", kernel, max_dynamic_shared_size,
                  static_cast<int>(shape.shared_bytes));
  }
  m_driver.call("cuEventRecord", m_start, none);
  m_driver.call("cuLaunchKernel", kernel, shape.grid[0], shape.grid[1], shape.grid[2],
                shape.block[0], shape.block[1], shape.block[2], shape.shared_bytes, none,
                arguments.data(), none);
  m_driver.call("cuEventRecord", m_end, none);
  m_driver.call("cuCtxSynchronize");
  float milliseconds = 0;
  m_driver.call(
      m_driver.has("cuEventElapsedTime_v2") ? "cuEventElapsedTime_v2" : "cuEventElapsedTime",
      &milliseconds, m_start, m_end);
  return milliseconds;
}

}  // namespace cudaci
