#include "gpu/trial_kernels.hpp"

#include <cstring>

#include "base/text/error.hpp"
#include "gpu/devices.hpp"
#include "gpu/driver.hpp"

namespace cudaci {

std::string_view trial_kernels_ptx() {
  // Old PTX, so that every driver for CUDA 12 and later compiles it for any GPU.
  return R"(
.version 7.0
.target sm_52
.address_size 64

// data[thread] = thread + value
.visible .entry cuda_ci_preflight(.param .u64 data, .param .u32 value) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [data];
  ld.param.u32 %r0, [value];
  cvta.to.global.u64 %rd1, %rd0;
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, 4, %rd1;
  add.u32 %r2, %r1, %r0;
  st.global.u32 [%rd2], %r2;
  ret;
}

// Writes just past the 256 bytes of data.
.visible .entry cuda_ci_memcheck(.param .u64 data, .param .u32 value) {
  .reg .b32 %r<1>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [data];
  ld.param.u32 %r0, [value];
  cvta.to.global.u64 %rd1, %rd0;
  st.global.u32 [%rd1+256], %r0;
  ret;
}

// Two warps write and read one shared word with no barrier.
.visible .entry cuda_ci_racecheck(.param .u64 data, .param .u32 value) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  .shared .align 4 .b32 word;
  ld.param.u64 %rd0, [data];
  cvta.to.global.u64 %rd1, %rd0;
  mov.u32 %r0, %tid.x;
  st.volatile.shared.u32 [word], %r0;
  ld.volatile.shared.u32 %r1, [word];
  mad.wide.u32 %rd2, %r0, 4, %rd1;
  st.global.u32 [%rd2], %r1;
  ret;
}

// Reads data, which nothing has written.
.visible .entry cuda_ci_initcheck(.param .u64 data, .param .u32 value) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [data];
  cvta.to.global.u64 %rd1, %rd0;
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %rd2, %r0, 4, %rd1;
  ld.global.u32 %r1, [%rd2];
  add.u32 %r2, %r1, 1;
  st.global.u32 [%rd2], %r2;
  ret;
}

// Thread 16 waits at a warp barrier whose mask, value, names only threads 0 to 15. The loop never
// repeats, but ptxas cannot know that, and so cannot drop the barrier.
.visible .entry cuda_ci_synccheck(.param .u64 data, .param .u32 value) {
  .reg .pred %p<2>;
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [data];
  ld.param.u32 %r0, [value];
  cvta.to.global.u64 %rd1, %rd0;
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, 4, %rd1;
  setp.gt.u32 %p0, %r1, 16;
  @%p0 ret;
  st.volatile.global.u32 [%rd2], %r0;
  ld.volatile.global.u32 %r2, [%rd2];
again:
  bar.warp.sync %r2;
  st.volatile.global.u32 [%rd2], %r1;
  ld.volatile.global.u32 %r2, [%rd2];
  setp.ne.u32 %p1, %r2, %r1;
  @%p1 bra again;
  ret;
}
)";
}

void launch_trial_kernel(const std::string& name) {
  constexpr unsigned threads = 64;
  constexpr std::size_t size = threads * sizeof(std::uint32_t);
  const DeviceContext device;
  DeviceAddress data = device.allocate(size);
  std::uint32_t value = 0xFFFF;
  // Optimised code for sm_75 to sm_89 branches around the barrier when it seems needless.
  const Optimisation optimisation = name == "synccheck" ? Optimisation::none : Optimisation::usual;
  device.launch(
      device.load_kernel(std::string(trial_kernels_ptx()), "cuda_ci_" + name, optimisation),
      {.block = {threads, 1, 1}}, {&data, &value});
  if (name != "preflight") {
    return;
  }
  std::vector<std::uint32_t> results(threads);
  std::memcpy(results.data(), device.download(data, size).data(), size);
  for (const std::uint32_t result : results) {
    if (result != value++) {
      throw unavailable("the GPU gave a wrong result");
    }
  }
}

}  // namespace cudaci
