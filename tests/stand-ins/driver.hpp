#pragma once

// The part of the driver's and CUPTI's interfaces that the stand-ins share.

#include <cstdint>

struct CallbackData {
  int site;
  const char* function_name;
  const void* parameters;
  const int* result;
  const char* symbol_name;
};
using Callback = void (*)(void*, int, std::uint32_t, const CallbackData*);

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuModuleGetFunction(void** function, void* module, const char* name);
int cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void* stream, void** arguments, void** extra);
void stand_in_subscribe(Callback callback);
}
// NOLINTEND(readability-identifier-naming)
