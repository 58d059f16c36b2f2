"""Projects and kernels that tests of several stages build."""

SCIKIT = '[project]\nname = "sample"\nversion = "1"\n[build-system]\nrequires = ["scikit-build-core"]\nbuild-backend = "scikit_build_core.build"\n'
TORCH_EXTENSION = {
    "setup.py": """
        from setuptools import setup
        from torch.utils.cpp_extension import BuildExtension, CUDAExtension
        setup(name="ext", ext_modules=[CUDAExtension("ext", ["k.cu"])], cmdclass={"build_ext": BuildExtension})
    """,
    "k.cu": """
        #include <ATen/cuda/CUDAContext.h>
        __global__ void k() {}
        extern "C" void* PyInit_ext() { k<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(); return nullptr; }
    """,
}
SPILLING = """
    template <int n> __global__ void __launch_bounds__(1024) work(float* p) {
      float a[SIZE];
      __shared__ float s[SIZE * n * 8];
      _Pragma("unroll") for (int i = 0; i < SIZE; ++i) a[i] = p[i * threadIdx.x];
      s[threadIdx.x] = a[0];
      __syncthreads();
      _Pragma("unroll") for (int i = 0; i < SIZE; ++i) p[i] = a[i] * s[i];
    }
    template __global__ void work<1>(float*); template __global__ void work<2>(float*);
    template __global__ void work<3>(float*); template __global__ void work<4>(float*);
    __global__ void slightly(int* p) { *p = SIZE; }
    __global__ void same(int* p) { *p = 0; }
    __global__ void NAME(int* p) { *p = 1; }
"""
