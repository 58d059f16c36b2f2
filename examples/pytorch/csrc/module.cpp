#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <pybind11/pybind11.h>

void launch_add_relu(const float* a, const float* b, float* out, int64_t count,
                     cudaStream_t stream);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("add_relu", [](uintptr_t a, uintptr_t b, uintptr_t out, int64_t count) {
    launch_add_relu(reinterpret_cast<const float*>(a), reinterpret_cast<const float*>(b),
                    reinterpret_cast<float*>(out), count, c10::cuda::getCurrentCUDAStream());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  });
}
