"""verify.kernels, with host-compiled twins of the kernels on the stand-in driver."""

import json
import re
import shutil

import numpy as np
import pytest
from support.harness import STAND_INS, TOOLS, TREE, commit, copy_example, shell

FAULTS = TREE / "tests/gpu/kernel-faults"
SOURCE = """
    extern "C" __global__ void add(int n, float a, const float* x, float* y) {
      if (int(threadIdx.x) < n) y[threadIdx.x] = x[threadIdx.x] + a;
    }
    __global__ void widen(const unsigned short* x, unsigned* y, long long* big, long long value) {
      y[threadIdx.x] = unsigned(x[threadIdx.x]) << 16;
      *big = value;
    }
"""
ADD = {
    "kernel": "add",
    "file": "k.cu",
    "sizes": {"n": 5},
    "grid": 1,
    "block": 8,
    "reference": "r.py:add",
}
ADD["args"] = {"n": "i32", "a": "f32 = 2", "x": "in f32[n]", "y": "out f32[n]"}


@pytest.fixture
def checks(gpu):
    gpu.env.update(
        CUDA_CI_PYTHON=TOOLS / "main",
        CUDA_CI_JSON="true",
        STAND_IN_TWINS=gpu.project.parent / "twins.so",
    )
    return gpu


def make_twins(ci, kernels):
    includes = "".join(f'#include "{path}"\n' for path in ci.project.glob("*.cu"))
    source = '#include "twin.hpp"\n' + includes + "".join(f"TWIN({name})\n" for name in kernels)
    shell(
        "g++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        "-I",
        STAND_INS / "twins",
        "-x",
        "c++",
        "-",
        "-o",
        ci.env["STAND_IN_TWINS"],
        input=source,
    )


def configure(ci, *entries):
    """One line for each key, so that a message's line can be told."""
    text = "".join(
        "    - " + "      ".join(f"{key}: {json.dumps(value)}\n" for key, value in entry.items())
        for entry in entries
    )
    (ci.project / "cuda-ci.yml").write_text("arch: 90\nverify:\n  kernels:\n" + text)


@pytest.fixture
def adder(checks):
    checks.write({"k.cu": SOURCE, "r.py": "def add(a, x):\n    return x + a\n"})
    configure(checks, ADD)
    return checks


def test_the_example_passes_also_from_a_bundle_and_is_not_verified_without_a_gpu(checks, tmp_path):
    copy_example("kernels", checks.project)
    make_twins(checks, ["saxpy", "row_sums<256>", "matmul", "softmax<half>"])
    result = checks(
        "run",
        "--verify-min-coverage",
        "100",
        "--verify-sanitizers",
        "memcheck",
        "--build-bundle",
        tmp_path / "b.tar",
    )
    assert (result.check("kernels")["summary"], result.check("memcheck")["summary"]) == (
        "9 passed, 0 failed, 0 skipped",
        "9 clean, 0 failed, 0 unchecked",
    )
    assert result.cache == (0, 4, 0)

    blind = checks("run", "--gpu", "optional", env={"LD_LIBRARY_PATH": None})
    assert (blind.cache, blind.check("kernels")["verdict"]) == ((4, 0, 0), "not-verified")
    assert "references run" in blind.check("kernels")["summary"]

    shutil.rmtree(checks.project)
    checks.project.mkdir()
    assert len(checks("verify", "--build-prebuilt", tmp_path / "b.tar").tests("kernels")) == 9


def test_each_faulty_variant_is_caught_for_the_right_reason(checks):
    shutil.copytree(FAULTS, checks.project, dirs_exist_ok=True)
    expected = dict(
        line.split(" ", 1) for line in (FAULTS / "expected.txt").read_text().splitlines()
    )
    make_twins(checks, expected)
    tests = checks("run", "--arch", "90", status=1).tests("kernels")
    assert len(tests) == len(expected) >= 10
    for name, reason in expected.items():
        assert reason in tests[f"{name}[n=1000]"]["message"]

    failure = tests["one_wrong_element[n=1000]"]
    folder = re.search("seed 1; the arrays are in (.*)", failure["output"])[1]
    x, got, want = (
        np.load(f"{folder}/{name}.npy") for name in ("input/x", "output/y", "expected/y")
    )
    assert (np.flatnonzero(got != want).tolist(), np.array_equal(want, 2 * x)) == ([517], True)
    assert f"y[517] is 9, and should be {want[517]:.9g}" in failure["output"]
    assert failure["repeat"].endswith("--verify-only 'one_wrong_element[n=1000]'")
    checks("verify", "--arch", "90", "--gpu", "off", status=1).says("zeros would pass")


def test_static_shared_memory_counts_towards_the_need_to_opt_in(adder):
    make_twins(adder, ["add"])
    configure(adder, {**ADD, "shared": 32768})
    assert adder("run", env={"STAND_IN_STATIC_SHARED": 32768}).json["verdict"] == "passed"


def test_every_kind_of_file_reference_fill_and_type(adder):
    make_twins(adder, ["add", "widen"])
    adder.script("nvcc -arch=sm_90 -ptx k.cu; nvcc -arch=sm_90 -cubin k.cu")
    np.save(adder.project / "x5.npy", np.arange(5.0))
    np.save(adder.project / "y5.npy", np.arange(5) + 2)
    adder.write(
        {
            "w.py": "import numpy\ndef w(x, value):\n    return {'y': x, 'big': numpy.array([value])}\n"
        }
    )
    from_file = {**ADD["args"], "x": "in f32[n] = x{n}.npy"}
    widen = {
        "x": "in bf16[8] = random(1, 9)",
        "y": "out f32[8]",
        "big": "out i64[1]",
        "value": "i64 = 9007199254740993",
    }
    configure(
        adder,
        {
            **ADD,
            "name": "ptx",
            "file": "k.ptx",
            "args": from_file,
            "reference": {"files": {"y": "y{n}.npy"}},
        },
        {
            **ADD,
            "name": "cubin",
            "file": "k.cubin",
            "args": from_file,
            "reference": {
                "run": 'test -e "$CUDA_CI_INPUT_DIR/x.npy"; cp "y$CUDA_CI_SIZE_n.npy" "$CUDA_CI_OUTPUT_DIR/y.npy"'
            },
        },
        {**ADD, "name": "constant", "args": {**ADD["args"], "x": "in f32[n] = 1 / 4.0"}},
        {
            "kernel": "_Z5widenPKtPjPxx",
            "file": "k.cubin",
            "grid": 1,
            "block": 8,
            "args": widen,
            "reference": "w.py:w",
        },
    )
    adder("run", status=2).says(
        "'x' is a buffer of bf16, but the kernel takes unsigned short const*"
    )
    adder.write(
        {"k.cu": SOURCE.replace("__global__ void widen", 'extern "C" __global__ void widen')}
    )
    make_twins(adder, ["add", "widen"])
    adder.script("nvcc -arch=sm_90 -cubin k.cu")
    config = adder.project / "cuda-ci.yml"
    config.write_text(config.read_text().replace("_Z5widenPKtPjPxx", "widen"))
    assert adder("run").check("kernels")["summary"] == "4 passed, 0 failed, 0 skipped"
    adder.write(
        {"w.py": "import numpy\ndef w(x, value):\n    return x, numpy.array([value - 1])\n"}
    )
    adder("verify", status=1).says("big[0] is 9007199254740993, and should be 9007199254740992")


def test_a_wrong_entry_is_refused_with_its_line_before_any_launch(adder, tmp_path):
    adder.write(
        {
            "bad.npy": "not an array",
            "short.py": "def add(x):\n    return x[:2]\n",
            "raises.py": "def add():\n    1 / 0\n",
        }
    )
    args = ADD["args"]
    mistakes = [
        ({"kernel": "ad"}, 4, "has no kernel ad", "add"),
        ({"args": {"n": "i32", "y": "out f32[n]"}}, 4, "takes 4 arguments, and args lists 2"),
        ({"args": {**args, "n": "i64"}}, 10, "8 bytes, and the kernel's parameter has 4"),
        ({"args": {**args, "a": "i32 = 2"}}, 10, "the kernel takes an f32"),
        ({"args": {**args, "x": "in f32[n] = bad.npy"}}, 10, "not a .npy file"),
        ({"args": {**args, "x": "in f32[m]"}}, 10, "'m' is unknown"),
        ({"args": {**args, "x": "in f32[n * 1e9]"}}, 10, "too big for the GPU"),
        ({"block": [64, 64]}, 8, "more than 1024 threads"),
        ({"reference": "short.py:add"}, 4, "its shape is [2], not [5]"),
        ({"reference": "raises.py:add"}, 4, "ZeroDivisionError"),
        ({"file": "gone.cu"}, 4, "no file gone.cu"),
    ]
    for change, line, *texts in mistakes:
        configure(adder, {**ADD, **change})
        adder("run", status=2, env={"STAND_IN_TRACE": tmp_path / "launches"}).says(
            f"cuda-ci.yml:{line}: ", *texts
        )
    assert set((tmp_path / "launches").read_text().split()) == {"cuda_ci_preflight"}


def test_a_slower_kernel_fails_only_against_the_same_gpu_model(adder):
    make_twins(adder, ["add"])
    configure(adder, {**ADD, "timing": True})
    adder("run", "--verify-save-baseline", "base.json").says("median 100.0 us, noise 0.0%", "GB/s")
    adder.env["CUDA_CI_VERIFY_BASELINE"] = "base.json"
    adder("verify", env={"STAND_IN_MICROSECONDS": 109}).says("+9.0% on the baseline")
    adder("verify", env={"STAND_IN_MICROSECONDS": 125}, status=1).says("25% slower")
    adder("verify", "--verify-timing-margin", "30%", env={"STAND_IN_MICROSECONDS": 125})
    adder("verify", env={"STAND_IN_MICROSECONDS": 500, "STAND_IN_GPUS": "100"}).says(
        "no baseline for Stand-in 100"
    )


def test_changed_since_checks_only_what_a_change_reaches(adder):
    adder.write(
        {
            "other.cu": '#include "step.h"\n'
            + SOURCE.replace("add", "other").replace("widen", "unused"),
            "step.h": "",
            ".gitignore": "/build\n",
        }
    )
    make_twins(adder, ["add", "other"])
    configure(adder, ADD, {**ADD, "kernel": "other", "file": "other.cu"})
    base = commit(adder.project)
    adder.write({"step.h": "// changed"})
    commit(adder.project)
    result = adder("run", "--changed-since", base).says("add is left out")
    assert list(result.tests("kernels")) == ["other[n=5]"]
    assert adder("verify", "--changed-since", "HEAD", status=1).json["verdict"] == "not-verified"
    adder.write({"r.py": "def add(a, x):\n    return a + x\n"})
    assert len(adder("verify", "--changed-since", "HEAD").tests("kernels")) == 2
    adder("verify", "--changed-since", "no-such-branch", status=2).says("no-such-branch")


@pytest.mark.parametrize("link", ["step.h", "headers"])
def test_changed_since_follows_links(adder, link):
    adder.write({"real/step.h": "", "other/step.h": "", ".gitignore": "/build\n"})
    target, included = ("/step.h", link) if link == "step.h" else ("", "headers/step.h")
    adder.write({"k.cu": f'#include "{included}"\n' + SOURCE})
    (adder.project / link).symlink_to("real" + target)
    make_twins(adder, ["add"])
    commit(adder.project)
    adder.write({"real/step.h": "// changed"})
    assert adder("run", "--changed-since", "HEAD").tests("kernels")
    commit(adder.project)
    (adder.project / link).unlink()
    (adder.project / link).symlink_to("other" + target)
    assert adder("run", "--changed-since", "HEAD").tests("kernels")
