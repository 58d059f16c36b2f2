"""From nothing to a linked kernel with a supplied GCC, beside micromamba, both from loopback."""

from __future__ import annotations

import json
import os
import re
import shutil
import urllib.request
from functools import partial
from typing import Any

from measure import DATA, PROGRAM, Run, best_of, fresh, heading, row, run
from wheels import SERVED, TARGET, cold, prepare, serving

CHANNEL = SERVED / "channel"
# The same compiler and CUDA parts, without conda's activation scripts or a second GCC.
SPECS = [
    "gxx_impl_linux-64=13",
    "sysroot_linux-64=2.28",
    *(f"cuda-{part}=13.0" for part in ("nvcc-tools", "nvcc-impl", "cudart-dev", "cudart-static")),
]
KERNEL = "__global__ void fill(int* p) { *p = 1; }\nint main() { fill<<<1, 1>>>(nullptr); }\n"
MICROMAMBA = shutil.which("micromamba") or DATA.parent / "tools/micromamba/bin/micromamba"
CREATE = [
    MICROMAMBA,
    "create",
    "--yes",
    "--quiet",
    "--no-rc",
    "--override-channels",
    "--prefix",
    TARGET / "env",
]


def mirror_channel(pinned: list[str]) -> None:
    """Serve what either side needs. The index lists no more, so solving takes no time."""
    plan = json.loads(run([*CREATE, "--dry-run", "--json", "-c", "conda-forge", *SPECS]).output)
    records: list[dict[str, Any]] = plan["actions"]["LINK"]
    home = records[0]["url"].rsplit("/", 2)[0]
    for subdir in ("linux-64", "noarch"):
        (CHANNEL / subdir).mkdir(parents=True, exist_ok=True)
        listed = {
            each["fn"]: {k: v for k, v in each.items() if k not in {"url", "channel"}}
            for each in records
            if each["subdir"] == subdir
        }
        (CHANNEL / subdir / "repodata.json").write_text(
            json.dumps({"info": {"subdir": subdir}, "packages": {}, "packages.conda": listed})
        )
    for file in {*pinned, *(f"{each['subdir']}/{each['fn']}" for each in records)}:
        if not (CHANNEL / file).exists():
            urllib.request.urlretrieve(f"{home}/{file}", CHANNEL / file)
    mirror_whole_index(home)


def mirror_whole_index(home: str) -> None:
    """Serve the same packages under conda-forge's own index, as users meet it."""
    for subdir in ("linux-64", "noarch"):
        folder = SERVED / "whole" / subdir
        shutil.copytree(CHANNEL / subdir, fresh(folder), copy_function=os.link, dirs_exist_ok=True)
        (folder / "repodata.json").unlink()
        urllib.request.urlretrieve(
            f"{home}/{subdir}/repodata.json.zst", folder / "repodata.json.zst"
        )


def main(base: str) -> None:
    """Print the table."""
    project = prepare("nvcc")[0]
    (project / "k.cu").write_text(KERNEL)
    run([PROGRAM, "lock", "--host-compiler", "gcc@13"], project)
    mirror_channel(
        re.findall(r"- ((?:linux-64|noarch)/\S+)", (project / "cuda-ci.lock").read_text())
    )
    words = [
        "--locked",
        "--host-compiler=gcc@13",
        f"--index-url={base}/fast/",
        f"--conda-url={base}/fast/channel",
    ]

    def theirs(channel: str, then: str) -> Run:
        create = " ".join(
            map(
                str,
                [*CREATE, "--root-prefix", TARGET / "root", "-c", f"{base}/fast/{channel}", *SPECS],
            )
        )
        return cold(project, "sh", "-ec", f"{create}; {then}")

    nvcc = f"{TARGET}/env/bin/nvcc -ccbin {TARGET}/env/bin/x86_64-conda-linux-gnu-g++ k.cu"
    best = best_of(
        5,
        {
            "ours": partial(cold, project, PROGRAM, "exec", *words, "--", "nvcc", "k.cu"),
            "theirs": partial(theirs, "whole", nvcc),
            "no index": partial(theirs, "channel", nvcc),
            "our set-up": partial(cold, project, PROGRAM, "setup", *words),
            "their set-up": partial(theirs, "whole", "true"),
        },
    )
    heading("GCC 13 and CUDA 13.0, from nothing")
    row("to a linked kernel", best["ours"].seconds, ("micromamba", best["theirs"].seconds), "0.5")
    row(
        "the same, with an index of only those packages",
        best["ours"].seconds,
        ("micromamba", best["no index"].seconds),
    )
    row(
        "the set-up alone", best["our set-up"].seconds, ("micromamba", best["their set-up"].seconds)
    )
    print(f"\nPeak memory of the set-up: {best['our set-up'].peak_mib:.0f} MiB (target 150)")


with serving() as address:
    main(address)
