import fused_ops
import pytest
import torch


@pytest.mark.parametrize("count", [1, 1000, 100_003])
def test_agrees_with_the_cpu(count):
    a, b = torch.randn(2, count, generator=torch.Generator().manual_seed(count))
    torch.testing.assert_close(fused_ops.add_relu(a.cuda(), b.cuda()).cpu(), torch.relu(a + b))
