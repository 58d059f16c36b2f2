"""What each kernel should compute. A function takes the kernel's arguments by name."""

import numpy as np


def saxpy(a, x, y):
    return a * x + y


def row_sums(x):
    return x.sum(axis=1, dtype=np.float64)


def matmul(a, b):
    return a.astype(np.float64) @ b


def softmax(x):
    powers = np.exp(x.astype(np.float64))
    return powers / powers.sum(axis=1, keepdims=True)
