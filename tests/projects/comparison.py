"""Compares a build under cuda-ci with a plain one that has only the same toolkit."""

from __future__ import annotations

import re
import subprocess
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

# Entries that name the toolchain or the cache, and no choice of the project's.
TOOLCHAIN_ENTRY = re.compile(r"CMAKE_(C|CXX|CUDA|CUDA_HOST|ASM)_COMPILER(_LAUNCHER)?|.*CCACHE.*")
COMPILE = re.compile(r" -c \S+\.(cu|cc|cpp|cxx|c)\b")


def ninja_folder(project: Path) -> Path | None:
    """The outermost, since CMake's trial compiles and sub-builds have their own."""
    files = [each for each in project.glob("build/**/build.ninja") if "CMakeFiles" not in str(each)]
    return min(files, key=lambda each: len(each.parts)).parent if files else None


def without_places(text: str, project: Path) -> str:
    text = re.sub(
        r"build/(cuda-ci/cuda-ci-python/(scikit-build|setuptools)|plain)", "build/FOLDER", text
    )
    return re.sub(
        r"/tmp/(cuda-ci-\w+/)?tmp\w+",
        "TMP",
        text.replace(str(project), "PROJECT").replace("/lib64", "/lib"),
    )


def cmake_cache(project: Path) -> set[str]:
    folder = ninja_folder(project)
    if not folder or not (folder / "CMakeCache.txt").exists():
        return set()
    entries = re.findall(
        r"(?m)^(\w+):(?!INTERNAL)\w+=(.*)", (folder / "CMakeCache.txt").read_text()
    )
    return {
        without_places(f"{name}={value}", project)
        for name, value in entries
        if not TOOLCHAIN_ENTRY.fullmatch(name)
    }


def compile_commands(project: Path, log: str) -> set[str]:
    """From ninja, else from the log; each without the programs that it starts with."""
    if folder := ninja_folder(project):
        log = subprocess.check_output(["ninja", "-C", folder, "-t", "commands"], text=True)
    log = re.sub(r"[^\s=]+/(cuda-)?host/", "/usr/bin/", without_places(log, project))
    return {line[line.index(" -") :] for line in log.splitlines() if COMPILE.search(line)}
