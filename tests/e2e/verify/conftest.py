import pytest


@pytest.fixture
def ci(ci, tmp_path_factory, worker_id):
    """These tests count no hits, so they share their objects. Each keeps its own baselines."""
    own = tmp_path_factory.getbasetemp()
    shared = (own if worker_id == "master" else own.parent) / "shared-objects"
    ci.env["CUDA_CI_CACHE_REMOTE"] = f"file:{shared}"
    return ci
