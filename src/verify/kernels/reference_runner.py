"""Calls a kernel's reference function for each of its launches. Takes the job as JSON."""

from __future__ import annotations

import inspect
import json
import runpy
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable


def call(function: Callable[..., object], values: dict[str, object]) -> object:
    """Pass by name the arguments and sizes that the function asks for."""
    parameters = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return function(**{name: values[name] for name in values if takes_all or name in parameters})


def by_name(result: object, outputs: list[str]) -> dict[str, Any]:
    """Match a returned array, tuple or dict with the outputs."""
    several = result if isinstance(result, tuple) else (result,)
    named = result if isinstance(result, dict) else dict(zip(outputs, several))
    if result is None or set(named) != set(outputs) or len(several) > len(outputs):
        sys.exit(f"the reference must return exactly these outputs: {', '.join(outputs)}")
    return named


def main() -> None:
    """Write each launch's expected outputs."""
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path(job["file"]).parent))
    function = runpy.run_path(job["file"]).get(job["function"])
    if not callable(function):
        sys.exit(f"{job['file']} has no function {job['function']}")
    for case in job["cases"]:
        values = dict(case["sizes"])
        for path in Path(case["inputs"]).glob("*.npy"):
            array = np.load(path)
            values[path.stem] = array.item() if array.ndim == 0 else array
        for name, expected in by_name(call(function, values), job["outputs"]).items():
            np.save(Path(case["expected"]) / f"{name}.npy", np.ascontiguousarray(expected))


if __name__ == "__main__":
    main()
