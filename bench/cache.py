"""The compiler cache on 40 generated CUDA files, beside plain ccache and no cache."""

from __future__ import annotations

import json
import shutil
from collections import defaultdict

from measure import DATA, PROGRAM, fresh, heading, row, run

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

work = fresh(DATA / "cache")
project = fresh(work / "project")
(project / "CMakeLists.txt").write_text(PROJECT)
(project / "cuda-ci.yml").write_text("arch: [80, 90]\n")
for number in range(40):
    (project / f"k{number}.cu").write_text(
        (PLAIN if number % 4 else WITH_CUB)
        .replace("_N", f"_{number}")
        .replace(" N)", f" {number})")
    )
shutil.copytree(project, work / "clone")

exported = json.loads(
    run([PROGRAM, "setup", "--json", "--cache-dir", work / "ours"], project).output
)["env"]
# Plain ccache gets the real nvcc, under its own name.
bare = work / "toolkit"
run(["cp", "-al", exported["CUDA_PATH"], bare])
(bare / "bin/nvcc.real").replace(bare / "bin/nvcc")
ways = {
    "no cache": ([bare / "bin/nvcc"], {}),
    "ours": ([exported["NVCC"]], exported),
    "ccache": (
        [exported["CUDA_CI_LAUNCHER_CCACHE"], bare / "bin/nvcc"],
        {"CCACHE_DIR": work / "plain"},
    ),
}
totals: dict[str, float] = defaultdict(float)
# The files are of two kinds, so a fifth of them gives the same ratios as all.
for source in (project / f"k{number}.cu" for number in range(8)):
    for way, (compiler, env) in ways.items():
        command = [
            *compiler,
            *exported["NVCC_GENCODE"].split(),
            "-O3",
            "-MD",
            "-MF",
            work / "k.d",
            "-c",
            source,
            "-o",
            work / "k.o",
        ]
        totals[way + " miss"] += run(command, project, env).seconds
        if way != "no cache":
            totals[way + " hit"] += min(run(command, project, env).seconds for _ in range(3))

cold, warm = (
    run([PROGRAM, "build", "--json", "--cache-dir", work / "built"], folder)
    for folder in (project, work / "clone")
)
assert json.loads(warm.output)["cache"]["hits"] == 40
heading("40 files, 10 of them with CUB")
row(
    "hits of 8 of them, one by one",
    totals["ours hit"],
    ("plain ccache", totals["ccache hit"]),
    "1.25",
)
row("misses of those 8", totals["ours miss"], ("no cache", totals["no cache miss"]), "1.03")
row("the same", totals["ours miss"], ("plain ccache", totals["ccache miss"]))
row("warm build of a fresh clone, with configure", warm.seconds, ("cold", cold.seconds), "0.05")
shutil.rmtree(work)
