"""A CUDA kernel as a JAX operation."""

import ctypes
from pathlib import Path

import jax
import numpy as np

_library = ctypes.CDLL(str(Path(__file__).with_name("libscale.so")))
jax.ffi.register_ffi_target("scale", jax.ffi.pycapsule(_library.Scale), platform="CUDA")
nccl_version = _library.nccl_version


def scale(x, factor):
    """Return factor * x for a float32 array."""
    call = jax.ffi.ffi_call("scale", jax.ShapeDtypeStruct(x.shape, x.dtype))
    return call(x, factor=np.float32(factor))
