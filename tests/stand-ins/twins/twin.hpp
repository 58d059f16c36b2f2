#pragma once

// Lets a host compiler build CUDA kernels, for the stand-in driver to run. Each thread of a block
// is a coroutine that yields at __syncthreads. Include the .cu files after this, and then write
// TWIN(name) for each kernel.

#include <dlfcn.h>
#include <ucontext.h>

#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __shared__ thread_local

struct Dimensions {
  unsigned x, y, z;
};
inline Dimensions threadIdx, blockIdx, blockDim, gridDim;
thread_local float shared[12288];

namespace twin {

struct Thread {
  ucontext_t context;
  std::vector<char> stack = std::vector<char>(32768);
  bool finished;
};

inline ucontext_t scheduler;
inline Thread* current;
inline std::function<void()> body;
inline std::map<std::string, std::function<void(void**)>> kernels;

inline Dimensions position(unsigned index, Dimensions size) {
  return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

inline void run_block(std::vector<Thread>& threads) {
  for (auto& thread : threads) {
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
    thread.context.uc_link = &scheduler;
    thread.finished = false;
    makecontext(
        &thread.context,
        [] {
          body();
          current->finished = true;
        },
        0);
  }
  for (bool any_ran = true; std::exchange(any_ran, false);) {
    for (unsigned i = 0; i < threads.size(); ++i) {
      if (threads[i].finished) {
        continue;
      }
      current = &threads[i];
      threadIdx = position(i, blockDim);
      swapcontext(&scheduler, &current->context);
      any_ran = true;
    }
  }
}

/// The host compiler mangles a kernel's name as nvcc does.
template <class... Parameters>
bool add(void (*kernel)(Parameters...)) {
  Dl_info symbol;
  dladdr(reinterpret_cast<void*>(kernel), &symbol);
  kernels[symbol.dli_sname] = [kernel](void** arguments) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      kernel(*static_cast<Parameters*>(arguments[i])...);
    }(std::index_sequence_for<Parameters...>{});
  };
  return true;
}

}  // namespace twin

inline void __syncthreads() { swapcontext(&twin::current->context, &twin::scheduler); }

inline int atomicAdd(int* address, int value) { return std::exchange(*address, *address + value); }

extern "C" void run_twin(const char* name, const unsigned* shape, void** arguments) {
  if (!twin::kernels.contains(name)) {
    return;
  }
  gridDim = {shape[0], shape[1], shape[2]};
  blockDim = {shape[3], shape[4], shape[5]};
  twin::body = [&] { twin::kernels.at(name)(arguments); };
  std::vector<twin::Thread> threads(blockDim.x * blockDim.y * blockDim.z);
  for (unsigned block = 0; block < gridDim.x * gridDim.y * gridDim.z; ++block) {
    blockIdx = twin::position(block, gridDim);
    twin::run_block(threads);
  }
}

#define TWIN_NAME(line) twin_##line
#define TWIN_AT(line, ...) const bool TWIN_NAME(line) = twin::add(__VA_ARGS__);
#define TWIN(...) TWIN_AT(__LINE__, __VA_ARGS__)
