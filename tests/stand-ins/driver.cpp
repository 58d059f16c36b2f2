// A stand-in for libcuda.so.1. Device memory is host memory, and a kernel is its host-compiled
// twin from the library STAND_IN_TWINS, or else does nothing. Other variables:
//   STAND_IN_GPUS=90,80 (one capability each)   STAND_IN_DRIVER=13000   STAND_IN_MEMORY=BYTES
//   STAND_IN_INIT_ERROR, STAND_IN_LAUNCH_ERROR (CUresults)   STAND_IN_MICROSECONDS (of a launch)
//   STAND_IN_TRACE (a file to which each launch's name is appended)
//   STAND_IN_EXCLUSIVE (a folder for locks; each GPU then takes one process at a time)
//   STAND_IN_STATIC_SHARED (the bytes of static shared memory that a project's kernels have)

#include "driver.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Device {
  int number;
  int capability;
};

Callback g_callback = nullptr;
int g_dynamic_shared_limit = 0;

std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<std::string> items(const std::string& list) {
  std::vector<std::string> found;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) {
    found.push_back(item);
  }
  return found;
}

/// As in the real driver, numbers count the fastest first unless PCI order is asked for, and a bad
/// entry of CUDA_VISIBLE_DEVICES hides the rest.
std::vector<Device> visible_devices() {
  std::vector<Device> all;
  for (const auto& capability : items(setting("STAND_IN_GPUS", "90"))) {
    all.push_back({static_cast<int>(all.size()), std::stoi(capability)});
  }
  std::vector<Device> ordered = all;
  if (setting("CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    std::ranges::stable_sort(ordered, std::greater(), &Device::capability);
  }
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) {
    return ordered;
  }
  std::vector<Device> visible;
  for (const auto& entry : items(setting("CUDA_VISIBLE_DEVICES"))) {
    const bool is_uuid = entry.starts_with("GPU-");
    const std::size_t number =
        is_uuid ? std::stoul(entry.substr(4, 2), nullptr, 16) : std::stoul(entry);
    if (number >= all.size()) {
      break;
    }
    visible.push_back(is_uuid ? all[number] : ordered[number]);
  }
  return visible;
}

Device device_at(int ordinal) { return visible_devices().at(static_cast<std::size_t>(ordinal)); }

void* find_in(const std::string& library, const char* name) {
  void* handle = library.empty() ? nullptr : ::dlopen(library.c_str(), RTLD_NOW);
  return handle == nullptr ? nullptr : ::dlsym(handle, name);
}

void run_kernel(const std::string& name, const std::array<unsigned, 6>& shape, void** arguments) {
  if (name == "cuda_ci_preflight") {
    for (unsigned i = 0; i < shape[3]; ++i) {
      (*static_cast<unsigned**>(arguments[0]))[i] = i + *static_cast<unsigned*>(arguments[1]);
    }
  } else if (void* run = find_in(setting("STAND_IN_TWINS"), "run_twin")) {
    reinterpret_cast<void (*)(const char*, const unsigned*, void**)>(run)(name.c_str(),
                                                                          shape.data(), arguments);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {

void stand_in_subscribe(Callback callback) { g_callback = callback; }

int cuInit(unsigned) {
  if (setting("STAND_IN_INIT_ERROR") == "crash") {
    std::abort();
  }
  if (const int error = std::stoi(setting("STAND_IN_INIT_ERROR", "0"))) {
    return error;
  }
  if (void* inject = find_in(setting("CUDA_INJECTION64_PATH"), "InitializeInjection");
      inject != nullptr && g_callback == nullptr) {
    reinterpret_cast<int (*)()>(inject)();
  }
  return visible_devices().empty() ? 100 : 0;
}

int cuDriverGetVersion(int* version) {
  *version = std::stoi(setting("STAND_IN_DRIVER", "13000"));
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible_devices().size());
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  std::strncpy(name, ("Stand-in " + std::to_string(device_at(device).capability)).c_str(),
               static_cast<std::size_t>(size));
  return 0;
}

int cuDeviceGetUuid_v2(char* uuid, int device) {
  std::memset(uuid, device_at(device).number, 16);
  return 0;
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  *bytes = std::stoul(setting("STAND_IN_MEMORY", "1073741824"));
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  switch (attribute) {
    case 20:  // The compute mode
      *value = setting("STAND_IN_EXCLUSIVE").empty() ? 0 : 3;
      return 0;
    case 75:
      *value = device_at(device).capability / 10;
      return 0;
    case 76:
      *value = device_at(device).capability % 10;
      return 0;
    default:
      return 1;
  }
}

int cuDevicePrimaryCtxRetain(void**, int device) {
  constexpr int device_unavailable = 46;
  const std::string folder = setting("STAND_IN_EXCLUSIVE");
  if (folder.empty()) {
    return 0;
  }
  const std::string lock = folder + "/" + std::to_string(device_at(device).number);
  const int file = ::open(lock.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  return ::flock(file, LOCK_EX | LOCK_NB) == 0 ? 0 : device_unavailable;
}

int cuFuncSetAttribute(void*, int, int bytes) {
  g_dynamic_shared_limit = bytes;
  return 0;
}

int cuModuleGetFunction(void** function, void*, const char* name) {
  static std::set<std::string> names;
  *function = const_cast<std::string*>(&*names.insert(name).first);
  return 0;
}

int cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, void*,
                   void** arguments, void**) {
  const std::string& name = *static_cast<std::string*>(function);
  const int without_opt_in = 48 * 1024 - std::stoi(setting("STAND_IN_STATIC_SHARED", "0"));
  if (static_cast<int>(shared) > std::max(without_opt_in, g_dynamic_shared_limit)) {
    return 1;
  }
  const int result = std::stoi(setting("STAND_IN_LAUNCH_ERROR", "0"));
  if (const std::string trace = setting("STAND_IN_TRACE"); !trace.empty()) {
    std::ofstream(trace, std::ios::app) << name << '\n';
  }
  if (result == 0) {
    run_kernel(name, {grid_x, grid_y, grid_z, block_x, block_y, block_z}, arguments);
  }
  for (const int site : {0, 1}) {
    const CallbackData call{site, "cuLaunchKernel", nullptr, &result, name.c_str()};
    if (g_callback != nullptr) {
      g_callback(nullptr, 1, 0, &call);
    }
  }
  return result;
}

int cuMemAlloc_v2(void** address, std::size_t size) {
  // With room on both sides, so that a faulty twin with no guard zones does not crash.
  constexpr std::size_t margin = 4096;
  static std::vector<std::vector<char>> buffers;
  *address = buffers.emplace_back(size + 2 * margin, 'j').data() + margin;
  return 0;
}

int cuMemsetD8_v2(void* address, unsigned char byte, std::size_t size) {
  std::memset(address, byte, size);
  return 0;
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
  return 0;
}

int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t size) {
  return cuMemcpyHtoD_v2(to, from, size);
}

int cuEventElapsedTime(float* milliseconds, void*, void*) {
  *milliseconds = std::stof(setting("STAND_IN_MICROSECONDS", "100")) / 1000;
  return 0;
}

int cuCtxSetCurrent(void*) { return 0; }
int cuCtxSynchronize() { return 0; }
int cuEventCreate(void**, unsigned) { return 0; }
int cuEventRecord(void*, void*) { return 0; }
int cuMemFree_v2(void*) { return 0; }
int cuModuleLoadData(void**, const void*) { return 0; }
int cuModuleLoadDataEx(void**, const void*, unsigned, int*, void**) { return 0; }
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
