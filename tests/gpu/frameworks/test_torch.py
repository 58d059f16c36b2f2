import pytest
import torch


@pytest.mark.parametrize("device", range(torch.cuda.device_count()))
def test_a_product(device):
    ones = torch.ones(64, 64, device=device)
    assert (ones @ ones).sum().item() == 64**3


def test_a_graph():
    values, graph = torch.ones(8, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values += 1
    graph.replay()
    assert values.sum().item() == 16
