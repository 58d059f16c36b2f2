"""A run that checked nothing, or less than was asked for, is not green."""

import json

import pytest
from support.harness import KERNEL, cmake_project

CALLEE = """
    __device__ __noinline__ float crowded(volatile float* x) {
      float kept[48], total = 1;
      for (int i = 0; i < 48; ++i) kept[i] = x[i];
      for (int i = 0; i < 48; ++i) total = total * kept[47 - i] + kept[i];
      return total;
    }
"""
CALLERS = """
    __device__ float crowded(volatile float* x);
    __global__ void caller(float* x) { *x = crowded(x); }
    __global__ void alone(float* x) { *x = 0; }
    int main() {}
"""


@pytest.fixture
def off(real):
    real.env.update(CUDA_CI_GPU="off", CUDA_CI_JSON="true", CUDA_CI_ARCH="80")
    return real


@pytest.mark.parametrize("build", ["--build-command=true", "--build-jit"])
def test_an_empty_folder_is_not_green(off, build):
    assert off("run", build, status=1, env={"CUDA_CI_ARCH": None}).json["verdict"] == "not-verified"


def test_each_name_and_label_must_match_a_test(off):
    body = """
        enable_testing()
        add_test(NAME host COMMAND true)
        set_tests_properties(host PROPERTIES LABELS gpus=0)
    """
    off.write({"CMakeLists.txt": cmake_project(body, "NONE")})
    off.env["CUDA_CI_BUILD_JIT"] = "true"
    off("run", "--verify-only", "ho*")
    for only in ("hots", "host\nhots"):
        off("verify", "--verify-only", only, status=1).says("'hots' of verify.only matches no")
    off("verify", "--verify-labels", "gpus=0,fsat", status=1).says("no test has the label 'fsat'")


def test_each_pattern_must_match_a_binary(off):
    off.write({"k.cu": KERNEL})
    command = ("--build-command", "nvcc -arch=sm_80 k.cu -o p")
    off("run", *command, "--verify-binaries", "p,libq.so", status=2).says("'libq.so' of verify")


def test_spills_in_a_called_function_count_for_its_callers(off):
    off.write({"callee.cu": CALLEE, "k.cu": CALLERS})
    command = "nvcc -arch=sm_80 -rdc=true -maxrregcount=24 k.cu callee.cu -o p"
    result = off("run", "--build-command", command, "--verify-budgets", "{spills: 0}", status=1)
    spills = {kernel["name"]: kernel["spills"] > 0 for kernel in result.json["kernels"]}
    assert spills == {"caller": True, "alone": False}


def test_the_device_runtimes_kernels_are_not_the_projects(off):
    parent = "__global__ void parent(int* p) { fill<<<1, 1>>>(p); cudaMemsetAsync(p, 0, 4); }"
    off.write({"k.cu": KERNEL + parent + "void start() { parent<<<1, 1>>>(0); }"})
    result = off("run", "--build-command", "nvcc -arch=sm_80 -rdc=true k.cu -o p")
    assert sorted(kernel["name"] for kernel in result.json["kernels"]) == ["fill", "parent"]


def test_a_baselines_quoted_numbers_are_compared_and_other_text_is_refused(off):
    off.write({"k.cu": KERNEL})
    off.env["CUDA_CI_BUILD_COMMAND"] = "nvcc -cubin -arch=sm_80 k.cu"
    (kernel,) = off("run", "--verify-save-baseline", "b.json").json["kernels"]
    file = off.project / "b.json"
    baseline = json.loads(file.read_text())
    (figures,) = [each for group in baseline["figures"].values() for each in group.values()]

    figures["registers"] = "1"
    file.write_text(json.dumps(baseline))
    (changed,) = off("verify", "--verify-baseline", file).json["kernels"]
    assert changed["change"] == {"registers": kernel["registers"] - 1}

    figures["registers"] = "few"
    file.write_text(json.dumps(baseline))
    off("verify", "--verify-baseline", file, status=2).says("registers is not a number")
