"""No two settings that skip or move work make a broken project green."""

import itertools
import random

import pytest
from support.harness import KERNEL, commit

SETTINGS = {
    "build shard": ["--build-shard", "1/2"],
    "prebuilt": ["--build-prebuilt", "../bundle.tar"],
    "bundle": ["--build-bundle", "../another.tar"],
    "quick": ["--build-quick"],
    "link-only": ["--link-only"],
    "targets": ["--build-targets", "p"],
    "jit": ["--build-jit"],
    "no cache": ["--cache-enabled=false"],
    "build alone": ["--stages", "build"],
    "verify alone": ["--stages", "verify"],
    "changed-since": ["--changed-since", "HEAD"],
    "test shard": ["--verify-shard", "2/2"],
    "only": ["--verify-only", "second"],
    "binaries": ["--verify-binaries", "!k.cu"],
    "gpu off": ["--gpu", "off"],
    "gpu optional": ["--gpu", "optional"],
    "no gpu": ["--env", "CUDA_VISIBLE_DEVICES=-1"],
}
CONFIG = """
    arch: [90]
    verify:
      tests:
        - {name: first, run: test ! -e fail, gpus: 0}
        - {name: second, run: test ! -e fail, gpus: 0}
        - {name: launch, run: $LAUNCH _Z4fillPi}
"""
PAIRS = list(itertools.combinations(SETTINGS, 2))


@pytest.mark.parametrize("count", [20, pytest.param(len(PAIRS), marks=pytest.mark.slow)])
@pytest.mark.parametrize("fault", ["kernel", "test"])
def test_a_broken_project_is_green_only_where_no_check_was_asked_for(gpu, fault, count):
    makefile = "p: k.cu\n\t$(NVCC) $(NVCC_GENCODE) k.cu -o p\n"
    gpu.write({"k.cu": '#include "k.h"\n' + KERNEL, "k.h": "", "Makefile": makefile})
    gpu.write({"cuda-ci.yml": CONFIG, ".gitignore": "p\nbuild\n"})
    gpu("run").says("Verdict: passed\n")
    commit(gpu.write({"fail": ""} if fault == "test" else {"k.h": "#error broken"}))
    pairs = random.Random(fault).sample(PAIRS, count)
    if fault == "kernel":
        # Such a project has no bundle.
        pairs = [pair for pair in pairs if "prebuilt" not in pair]
    else:
        gpu("build", "--build-bundle", "../bundle.tar")

    for pair in pairs:
        if fault == "kernel":
            # Each run starts with the good build's products in the folder.
            gpu.write({"k.h": ""})
            gpu("build")
            gpu.write({"k.h": "#error broken"})
        result = gpu("run", "--json", *SETTINGS[pair[0]], *SETTINGS[pair[1]], status=None)
        assert result.status in {0, 1, 2, 4}, (pair, result.err)
        if result.status == 0:
            assert result.json.get("verdict") in {None, "not-verified"}, (pair, result.err)
            assert "build shard" in pair or ("build alone" in pair and fault == "test"), pair
