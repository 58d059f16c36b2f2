"""A link-only set-up beside uv, in time and in bytes."""

from __future__ import annotations

import sys
import urllib.request
from functools import partial

from measure import PROGRAM, TOOLS, best_of, heading, row, run
from wheels import TARGET, cold, prepare, serving


def bytes_served(base: str) -> int:
    """Give the bytes that the server has sent so far."""
    with urllib.request.urlopen(f"{base}/sent/") as answer:
        return int(answer.read())


def main(base: str) -> None:
    """Print the table."""
    project, _ = prepare("cublas,cudnn,nccl")
    run([PROGRAM, "lock", "--link-only"], project)
    ours = partial(cold, project, PROGRAM, "setup", "--locked", "--link-only", "--index-url")
    pip = ["pip", "install", "--no-deps", "--require-hashes", "-r", "requirements.txt"]
    uv = partial(
        cold, project, TOOLS / "uv", *pip, "--target", TARGET / "site", "--python", sys.executable
    )
    heading("Link-only, with cuBLAS, cuDNN and NCCL")
    for mode, link, count, target in (
        ("fast", "on loopback", 5, "0.2"),
        ("far", "at 100 MB/s, with 30 ms of latency", 3, "0.125"),
    ):
        url = f"{base}/{mode}/"
        best = best_of(count, {"ours": partial(ours, url), "uv": partial(uv, "--index-url", url)})
        row(link, best["ours"].seconds, ("uv", best["uv"].seconds), target)
    marks = [bytes_served(base)]
    for contender in (ours, partial(uv, "--index-url")):
        contender(f"{base}/fast/")
        marks.append(bytes_served(base))
    own, peer = ((marks[i + 1] - marks[i]) / 2**20 for i in (0, 1))
    print(f"| fetched | {own:.0f} MiB | uv {peer:.0f} MiB | {own / peer:.3g} | 0.1 |")


with serving() as address:
    main(address)
