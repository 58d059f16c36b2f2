"""Writes tests/released/COMMIT with the program in CUDA_CI_UNDER_TEST. It runs only by name."""

import json
import shutil

import pytest
from support.harness import PROGRAM, commit, git, shell
from support.released import (
    CONFIG,
    PROJECT,
    RELEASED,
    names_of_a_step,
    names_of_the_command_line,
    names_of_the_report,
)


@pytest.fixture
def record():
    folder = RELEASED / git(PROGRAM.parent, "rev-parse", "--short=7", "HEAD")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def add_names(record, names):
    file = record / "names.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    assert all(names.values())
    known.update({kind: sorted(each) for kind, each in names.items()})
    file.write_text(json.dumps(known, indent=0, sort_keys=True) + "\n")


def pack(folder, archive):
    shell("tar", "--owner=0", "--group=0", "--numeric-owner", "-czf", archive, "-C", folder, ".")


def test_the_command_line_and_the_action(ci, index, step, record):
    add_names(record, names_of_the_command_line(ci) | names_of_a_step(index, step))


def test_the_report(gpu, record):
    add_names(record, names_of_the_report(gpu))


def test_a_store(fake, record):
    fake("setup", "--components", "cublas")
    pack(fake.store, record / "store.tar.gz")


def test_a_projects_files(ci, record, tmp_path):
    ci.env["CUDA_CI_STORE"] = tmp_path / "store"  # So that no path of this checkout is recorded.
    ci.write(PROJECT)
    ci("init", "--arch", "80", "--cuda-version", "13.0")
    shutil.move(ci.project / "cuda-ci.yml", record / "init.yml")
    ci.write({"cuda-ci.yml": CONFIG})
    ci("lock")
    commit(ci.project)
    ci(
        "run",
        "--build-bundle",
        record / "bundle.tar.zst",
        "--verify-save-baseline",
        "baseline.json",
    )
    for name in ("cuda-ci.yml", "cuda-ci.lock", "baseline.json"):
        shutil.copy(ci.project / name, record)
    pack(ci.env["CUDA_CI_CACHE_DIR"], record / "cache.tar.gz")
