"""A CMake project of 40 generated CUDA files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from measure import fresh, run

if TYPE_CHECKING:
    from pathlib import Path

FILES = 40
PLAIN = """
__global__ void kernel_N(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = sinf(x[i] * N) + powf(x[i], 1.5f);
}
void launch_N(float* x, int n) { kernel_N<<<1, 256>>>(x, n); }
"""
WITH_CUB = """
#include <cub/block/block_reduce.cuh>
__global__ void sum_N(float* x) {
  __shared__ cub::BlockReduce<float, 256>::TempStorage scratch;
  x[blockIdx.x] = cub::BlockReduce<float, 256>(scratch).Sum(x[threadIdx.x] * N);
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(generated CUDA)
file(GLOB sources *.cu)
add_library(generated ${sources})
"""


def generate_project(work: Path) -> Path:
    """Write and commit the project. Every fourth file uses CUB."""
    project = fresh(work / "project")
    (project / "CMakeLists.txt").write_text(PROJECT)
    (project / "cuda-ci.yml").write_text("arch: [80, 90]\n")
    for number in range(FILES):
        text = PLAIN if number % 4 else WITH_CUB
        (project / f"k{number}.cu").write_text(
            text.replace("_N", f"_{number}").replace(" N)", f" {number})")
        )
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@bench.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Generate"]):
        run([*git, *words], project)
    return project
