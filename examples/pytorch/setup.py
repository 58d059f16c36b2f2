"""Builds the extension against the PyTorch that is installed."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="fused-ops",
    version="1.0",
    packages=["fused_ops"],
    ext_modules=[CUDAExtension("fused_ops._kernels", ["csrc/module.cpp", "csrc/add_relu.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
