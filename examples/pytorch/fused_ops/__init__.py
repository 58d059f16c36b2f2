"""Fused operations on CUDA tensors."""

import torch

from fused_ops import _kernels


def add_relu(a, b):
    """Return relu(a + b) for two float32 tensors of one shape."""
    a, b = a.contiguous(), b.contiguous()
    out = torch.empty_like(a)
    _kernels.add_relu(a.data_ptr(), b.data_ptr(), out.data_ptr(), out.numel())
    return out
