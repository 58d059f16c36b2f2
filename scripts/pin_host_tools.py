"""Print the pins of the tools that cuda-ci supplies. scripts/pin-host-tools runs it."""

from __future__ import annotations

import asyncio
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

SUBDIRS = {"aarch64": "linux-aarch64", "x86_64": "linux-64"}
OLDEST_MACHINE = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}
FROM_CONDA = {
    "ccache": ["ccache"],
    "make": ["make"],
    **{f"gcc@{n}": [f"gxx_impl_{{0}}={n}", "sysroot_{0}=2.28"] for n in range(11, 16)},
}
# Their makers' wheels are whole in one file, where conda-forge's CMake takes 25.
FROM_INDEX = {"cmake@3": "cmake==3.*", "cmake@4": "cmake==4.*", "ninja": "ninja"}
# These hold nothing that a build reads.
UNUSED = {"libgcc-ng", "libstdcxx-ng", "tzdata"}


def conda_pins(specs: list[str], subdir: str) -> list[str]:
    """Solve for the oldest machine that cuda-ci runs on. The first spec's package comes first."""
    specs = [spec.format(subdir) for spec in specs]
    machine = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in OLDEST_MACHINE.items()
    ]
    try:
        records = asyncio.run(
            rattler.solve(
                ["conda-forge"], specs, platforms=[subdir, "noarch"], virtual_packages=machine
            )
        )
    except SolverError:
        sys.stderr.write(f"warning: {specs[0]} is not offered for {subdir}\n")
        return []
    records.sort(key=lambda each: (each.name.normalized != specs[0].split("=")[0], each.file_name))
    return [
        f"{each.subdir}/{each.file_name} {each.size} {each.sha256.hex()}"
        for each in records
        if each.name.normalized not in UNUSED
    ]


def wheel_pins(requirement: str, machine: str) -> list[str]:
    """Download the newest wheel, and hash it."""
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        platform = f"--platform=manylinux2014_{machine}"
        subprocess.run([sys.executable, "-m", "pip", *download, platform, requirement], check=True)
        return [
            f"{wheel.name} {wheel.stat().st_size} {hashlib.sha256(wheel.read_bytes()).hexdigest()}"
            for wheel in Path(folder).iterdir()
        ]


def main() -> None:
    """Write them in the format of cuda-ci.lock."""
    lines = ["# Written by scripts/pin-host-tools.", "lock-version: 1", "host-tools:"]
    for tool in sorted([*FROM_CONDA, *FROM_INDEX]):
        lines.append(f"  {tool}:")
        for machine, subdir in SUBDIRS.items():
            pins = (
                conda_pins(FROM_CONDA[tool], subdir)
                if tool in FROM_CONDA
                else wheel_pins(FROM_INDEX[tool], machine)
            )
            lines += [f"    linux-{machine}:", *(f"      - {pin}" for pin in pins)] if pins else []
    sys.stdout.write("\n".join(lines) + "\n")


main()
