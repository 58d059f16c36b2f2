"""Comparing 100 million f32 values, beside numpy.testing.assert_allclose."""

from __future__ import annotations

import shutil
import time

import numpy as np
from measure import DATA, TREE, fresh, heading, row, run

work = fresh(DATA / "comparison")
run(["cmake", "--build", TREE / "build/default", "--target", "compare-arrays"])
want = np.random.default_rng(1).random(100_000_000, dtype=np.float32)
got = np.nextafter(want, np.float32(2))
np.save(work / "want.npy", want)
np.save(work / "got.npy", got)


def numpy_seconds() -> float:
    """NumPy has its arrays in memory already, while ours reads them from files."""
    started = time.perf_counter()
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)
    return time.perf_counter() - started


peer = min(numpy_seconds() for _ in range(3))
ours = min(
    run([TREE / "build/default/tests/compare-arrays", "got.npy", "want.npy"], work)
    for _ in range(3)
)
heading("100 million f32 values")
row(f"in {ours.output.strip()} of memory", ours.seconds, ("assert_allclose", peer), "0.5")
shutil.rmtree(work)
