"""Many short tests on 8 stand-in GPUs of 4 slots, beside `ctest -j 32`."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

from measure import DATA, PROGRAM, TREE, Run, best_of, fresh, heading, row, run

STAND_INS = TREE / "build/default/tests"

work = fresh(DATA / "scheduler")
run(["cp", "-al", json.loads(run([PROGRAM, "setup", "--json"]).output)["cuda-path"], work / "cuda"])
(work / "cuda/include/cupti.h").touch()
(work / "cuda/lib/libcupti.so.13").symlink_to(STAND_INS / "libcupti.so")
GPUS = {
    "LD_LIBRARY_PATH": STAND_INS / "driver",
    "STAND_IN_GPUS": ",".join(["90"] * 8),
    "CUDA_HOME": work / "cuda",
}


def suite(count: int) -> dict[str, Run]:
    """Time both on tests that each launch one kernel and end."""
    project = fresh(work / str(count))
    tests = "".join(f'add_test(t{i} "{Path(STAND_INS, "launch")}" kernel)\n' for i in range(count))
    (project / "CTestTestfile.cmake").write_text(tests)
    verify = [
        PROGRAM,
        "verify",
        "--source=system",
        "--build-system=cmake",
        "--build-dir=.",
        "--build-jit",
        "--verify-lease-dir",
        work / "leases",
    ]
    return best_of(
        3,
        {
            "ours": partial(run, verify, project, GPUS),
            "ctest": partial(run, ["ctest", "-j", 32], project, GPUS),
        },
    )


small, large = suite(1000), suite(10_000)
heading("Short tests on 32 slots")
row("1,000", small["ours"].seconds, ("ctest", small["ctest"].seconds), "1.1")
row("10,000", large["ours"].seconds, ("ctest", large["ctest"].seconds))
row("10,000", large["ours"].seconds, ("our 1,000:", small["ours"].seconds), "11")
