"""Lets cuda-ci list a pytest suite, run a part of it, and learn what each test did."""

from __future__ import annotations

import ctypes
import faulthandler
import functools
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Iterator

LONGEST_MESSAGE = 8192
# Taken before pytest redirects the streams for a test.
REAL_STDERR = os.dup(2)


def record(**fields: object) -> None:
    """Append to the file to which the launch recorder writes too, so that order tells whose."""
    with Path(os.environ["CUDA_CI_TEST_RECORD"]).open("a", encoding="utf-8") as file:
        file.write(json.dumps(fields) + "\n")


def forget_launches() -> None:
    """Make the recorder, which lists a kernel once, list it again for the next test."""
    recorder = os.environ.get("CUDA_INJECTION64_PATH", "")
    if recorder.endswith("cuda-ci-recorder.so"):
        ctypes.CDLL(recorder).cuda_ci_forget_launches()


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Iterator[None]:
    """Keep pytest-xdist from starting workers, which would share one lease and one record."""
    if hasattr(config.option, "numprocesses"):
        vars(config.option).update(numprocesses=0, dist="no", distload=False, tx=[])
    yield


def pytest_configure(config: pytest.Config) -> None:
    """Declare the marker by which a test asks for GPUs."""
    config.addinivalue_line("markers", "gpus(count): the test needs this many whole GPUs, or none")


@functools.lru_cache(maxsize=1)
def selected_tests() -> set[str]:
    """Return the tests that this process was given."""
    path = Path(os.environ["CUDA_CI_PYTEST_SELECTION"])
    return set(json.loads(path.read_text(encoding="utf-8")))


@functools.lru_cache(maxsize=1)
def selected_files() -> set[str]:
    """Return the names of the files that hold those tests."""
    return {Path(test.partition("::")[0]).name for test in selected_tests()} | {"__init__.py"}


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Import no module but those of the selected tests: another may need other GPUs."""
    if not os.environ.get("CUDA_CI_PYTEST_SELECTION") or collection_path.suffix != ".py":
        return None
    return None if collection_path.name in selected_files() else True


def pytest_collectreport(report: pytest.CollectReport) -> None:
    """Note a module that fails or skips on import, since it may hide tests."""
    if not report.passed:
        record(module=report.nodeid, outcome=report.outcome, message=report.longreprtext)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """List the tests, or keep only those that this process was given."""
    if os.environ.get("CUDA_CI_PYTEST_SELECTION"):
        wanted = selected_tests()
        items[:] = [item for item in items if item.nodeid in wanted]
        if path := os.environ.get("CUDA_CI_PYTEST_URGENT"):
            urgent = set(json.loads(Path(path).read_text(encoding="utf-8")))
            # Whole files move, since their tests may rely on their order.
            files = {item.path for item in items if item.nodeid in urgent}
            items.sort(key=lambda item: item.path not in files)
        return
    for item in items:
        marker = item.get_closest_marker("gpus")
        record(collected=item.nodeid, gpus=int(marker.args[0]) if marker and marker.args else None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    """End the process if a test hangs: a call stuck in the driver cannot be interrupted."""
    record(started=item.nodeid)
    forget_launches()
    seconds = float(os.environ["CUDA_CI_PYTEST_TIMEOUT"])
    faulthandler.dump_traceback_later(seconds, exit=True, file=REAL_STDERR)
    yield
    faulthandler.cancel_dump_traceback_later()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    """Note the outcome of each phase of a test."""
    skip_reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    message = skip_reason or report.longreprtext[-LONGEST_MESSAGE:]
    record(phase=report.when, outcome=report.outcome, message=message, seconds=report.duration)
