#pragma once

#include <stdexcept>

#include "base/os/shared_library.hpp"
#include "base/text/strings.hpp"

namespace cudaci {

/// A driver call failed. Its code is a CUresult.
class DriverError : public std::runtime_error {
 public:
  static constexpr int k_not_loaded = -1;
  static constexpr int k_stub_library = 34;
  static constexpr int k_no_device = 100;
  static constexpr int k_driver_mismatch = 803;

  DriverError(int code, const std::string& message) : std::runtime_error(message), m_code(code) {}
  int code() const { return m_code; }

 private:
  int m_code;
};

/// libcuda.so.1. A device fault ruins the process, so only helper processes open it.
class Driver {
 public:
  Driver();

  /// The arguments must have exactly the types that cuda.h declares.
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    require(function);
    check(function, m_library.find<int(Arguments...)>(function)(arguments...));
  }
  bool has(const char* function) const { return m_library.find<void()>(function) != nullptr; }

 private:
  void require(const char* function) const;
  void check(const char* function, int result) const;

  SharedLibrary m_library{"libcuda.so.1"};
};

using DeviceAddress = unsigned long long;  // NOLINT(google-runtime-int): CUdeviceptr

struct LaunchShape {
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;
};

/// How the driver compiles PTX.
enum class Optimisation : std::uint8_t { usual, none };

/// The first visible GPU, for as long as the process lives.
class DeviceContext {
 public:
  DeviceContext();

  /// A kernel from PTX, a cubin or a fatbin.
  void* load_kernel(const std::string& image, const std::string& name,
                    Optimisation optimisation = Optimisation::usual) const;
  DeviceAddress allocate(std::size_t size) const;
  void release(DeviceAddress address) const { m_driver.call("cuMemFree_v2", address); }
  void fill(DeviceAddress address, unsigned char byte, std::size_t size) const {
    m_driver.call("cuMemsetD8_v2", address, byte, size);
  }
  void upload(DeviceAddress address, std::string_view bytes) const {
    m_driver.call("cuMemcpyHtoD_v2", address, bytes.data(), bytes.size());
  }
  std::string download(DeviceAddress address, std::size_t size) const;
  /// Launches, and waits for the end. Returns the GPU's own time in milliseconds.
  double launch(void* kernel, const LaunchShape& shape, std::vector<void*> arguments) const;

 private:
  Driver m_driver;
  void* m_start = nullptr;
  void* m_end = nullptr;
};

}  // namespace cudaci
