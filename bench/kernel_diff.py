"""`cuda-ci diff` of two equal libraries, beside `cuobjdump -res-usage` of one."""

from __future__ import annotations

import json
import shutil
from functools import partial
from typing import TYPE_CHECKING

from measure import DATA, PROGRAM, best_of, fresh, heading, row, run

if TYPE_CHECKING:
    from pathlib import Path

WORK = DATA / "kernel-diff"
PER_FILE = 500
SOURCE = """
#include <utility>
__constant__ float scale = 2;
template <int n> __global__ void kernel_0000(float* x, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) x[i] = __sinf(x[i] * n) * scale + n;
}
template <int... n> void* pick_0000(int i, std::integer_sequence<int, n...>) {
  void* all[] = {(void*)kernel_0000<n>...};
  return all[i];
}
void* get_0000(int i) { return pick_0000(i, std::make_integer_sequence<int, COUNT>()); }
"""


def library(kernels: int, nvcc: str) -> Path:
    """Link copies of one object, each with names of its own."""
    objects = [WORK / f"{number}.o" for number in range(kernels // PER_FILE)]
    compiled = (WORK / "k.o").read_bytes()
    for number, path in enumerate(objects):
        path.write_bytes(compiled.replace(b"_0000", b"_%04d" % number))
    path = WORK / f"lib{kernels}.so"
    run([nvcc, "-shared", *objects, "-o", path])
    return path


def main() -> None:
    """Print the table."""
    (fresh(WORK) / "k.cu").write_text(SOURCE)
    setup = json.loads(run([PROGRAM, "setup", "--json", "--components", "cuobjdump"]).output)
    nvcc, cuobjdump = (f"{setup['cuda-path']}/bin/{name}" for name in ("nvcc.real", "cuobjdump"))
    run([nvcc, "-arch=sm_90", "-Xcompiler=-fPIC", f"-DCOUNT={PER_FILE}", "-c", "k.cu"], WORK)
    heading("Nothing changed")
    results = []
    for kernels in (5_000, 50_000):
        new = library(kernels, nvcc)
        old = shutil.copy(new, WORK / "old.so")
        best = best_of(
            5,
            {
                "ours": partial(run, [PROGRAM, "diff", old, new, "--json"]),
                "peer": partial(run, [cuobjdump, "-res-usage", new]),
            },
        )
        changes = json.loads(best["ours"].output)["kernel-changes"]
        assert (changes["kernels-in-both"], changes["changed"]) == (kernels, [])
        title = f"{kernels:,} kernels, in {best['ours'].peak_mib:.0f} MiB"
        row(title, best["ours"].seconds, ("cuobjdump", best["peer"].seconds), "1.2")
        results.append(best["ours"].seconds)
    row("50,000 kernels", results[1], ("our 5,000,", results[0]), "11")
    shutil.rmtree(WORK)


main()
