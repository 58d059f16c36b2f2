#include <cuda_runtime_api.h>
#include <nccl.h>
#include <xla/ffi/api/ffi.h>

namespace ffi = xla::ffi;

cudaError_t launch_scale(const float* x, float factor, float* y, size_t count, cudaStream_t stream);

static ffi::Error scale(cudaStream_t stream, float factor, ffi::Buffer<ffi::F32> x,
                        ffi::ResultBuffer<ffi::F32> y) {
  const cudaError_t status =
      launch_scale(x.typed_data(), factor, y->typed_data(), x.element_count(), stream);
  return status == cudaSuccess ? ffi::Error::Success()
                               : ffi::Error::Internal(cudaGetErrorString(status));
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(Scale, scale,
                              ffi::Ffi::Bind()
                                  .Ctx<ffi::PlatformStream<cudaStream_t>>()
                                  .Attr<float>("factor")
                                  .Arg<ffi::Buffer<ffi::F32>>()
                                  .Ret<ffi::Buffer<ffi::F32>>());

extern "C" int nccl_version() {
  int version = 0;
  ncclGetVersion(&version);
  return version;
}
