import torch
import triton
import triton.language as tl


@triton.jit
def double(values):
    places = values + tl.arange(0, 64)
    tl.store(places, 2 * tl.load(places))


def test_a_kernel():
    values = torch.ones(64, device="cuda")
    double[(1,)](values)
    assert values.sum().item() == 128
