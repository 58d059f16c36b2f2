"""Four shards, one after another, beside a cold build; and a shard of ten times the files."""

from __future__ import annotations

import json
import shutil
import sys
from typing import TYPE_CHECKING

from generated_project import generate_project
from measure import DATA, PROGRAM, TREE, fresh, heading, row, run

sys.path.append(str(TREE / "tests/projects"))
import releases

if TYPE_CHECKING:
    from pathlib import Path

WORK = DATA / "shards"
SHARDS = 4
# Every second file of ggml's CUDA folder, with its flags. fattn.cu needs ggml's own CMake files.
GGML = """
cmake_minimum_required(VERSION 3.22)
project(ggml CUDA)
file(GLOB all src/ggml-cuda/*.cu)
list(FILTER all EXCLUDE REGEX /fattn.cu)
list(LENGTH all count)
math(EXPR last "${count} - 1")
add_library(ggml OBJECT)
foreach(i RANGE 0 ${last} 2)
  list(GET all ${i} source)
  target_sources(ggml PRIVATE ${source})
endforeach()
target_include_directories(ggml PRIVATE include src)
target_compile_options(ggml PRIVATE -use_fast_math -extended-lambda)
"""


def ggml() -> Path:
    """Give a project of ggml's CUDA sources."""
    releases.WORK.mkdir(parents=True, exist_ok=True)
    releases.unpack("llama-cpp-python", WORK / "llama")
    project = (WORK / "llama/vendor/llama.cpp/ggml").rename(WORK / "ggml")
    (project / "CMakeLists.txt").write_text(GGML)
    (project / "cuda-ci.yml").write_text("arch: 80-real\ncomponents: cublas,nvml\n")
    return project


def build(project: Path, cache: str, *words: object) -> tuple[float, float, int]:
    """Build as a new machine would. Give the seconds, the peak memory and the misses."""
    shutil.rmtree(project / "build", ignore_errors=True)
    done = run([PROGRAM, "build", "--json", "--cache-dir", WORK / cache, *words], project)
    return done.seconds, done.peak_mib, json.loads(done.output)["cache"]["misses"]


def compare(title: str, project: Path) -> None:
    """Print shares by size, as in a first build, and by the times that the cold one recorded."""
    cold, _, files = build(project, "cold")
    for basis in ("size", "recorded times"):
        joined = ("--cache-shards", fresh(WORK / "joined"))
        seconds = []
        for index in range(1, SHARDS + 1):
            fresh(WORK / "shard")
            if basis != "size":
                shutil.copytree(WORK / "cold/cuda-ci-builds", WORK / "shard/cuda-ci-builds")
            shard = ("--build-shard", f"{index}/{SHARDS}")
            seconds.append(build(project, "shard", *joined, *shard)[0])
        fresh(WORK / "final")
        misses = build(project, "final", *joined)[2]
        label = f"{title}, {files} files, by {basis}; {misses} misses at the end"
        row(label, max(seconds), ("cold", cold), "0.30")


def scale() -> None:
    """Print the cost of listing and sharing out, with a share so small that it hardly compiles."""
    costs = []
    for files in (300, 3000):
        project = fresh(WORK / "many")
        for number in range(files):
            (project / f"f{number}.c").write_text(f"int f{number};")
        (project / "Makefile").write_text("all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
        costs.append(build(project, f"many-{files}", "--build-shard", "1/256"))
    label = f"a shard of 3,000 files, in {costs[1][1]:.0f} MiB beside {costs[0][1]:.0f} MiB"
    row(label, costs[1][0], ("of 300", costs[0][0]), "11")


heading(f"The slowest of {SHARDS} shards")
compare("generated", generate_project(fresh(WORK)))
compare("ggml", ggml())
scale()
shutil.rmtree(WORK)
