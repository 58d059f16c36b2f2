import cupy as cp

SOURCE = 'extern "C" __global__ void twice(float* values) { values[threadIdx.x] *= 2; }'


def test_a_raw_kernel():
    values = cp.ones(64, cp.float32)
    cp.RawKernel(SOURCE, "twice")((1,), (64,), (values,))
    assert values.sum() == 128
