"""Usage: make_image.py SYSTEM TOOLKIT FOLDER. Fills a registry's folder with an image of both."""

import subprocess
import sys
from pathlib import Path

from support.fakes import sha256
from support.images import OCI, docker_registry, push

system, toolkit, folder = map(Path, sys.argv[1:])
unneeded = [
    "./usr/share/doc",
    "./usr/share/locale",
    "./usr/share/man",
    "./var/lib/apt",
    "./var/cache",
    "lto1",
    "*lto-dump*",
    "*san.*",
    "cc1",
    "perl*",
    "gconv",
    "*.gold",
    "*dwp",
]
commands = [
    ["-C", system, *(f"--exclude={name}" for name in unneeded), "."],
    # As NVIDIA installs it, with no launcher of ours.
    [
        "-C",
        toolkit,
        *(
            f"--exclude={name}"
            for name in ("./bin/nvcc", "cccl", "libnvvm.so*", "libnvptxcompiler*")
        ),
        "--transform",
        r"s|nvcc\.real$|nvcc|;s|^\.|usr/local/cuda|S",
        ".",
    ],
]
# Uncompressed, since inflating is slow under emulation.
layers = [subprocess.check_output(["tar", "-c", *words]) for words in commands]
config = {
    "config": {"Env": ["PATH=/usr/local/cuda/bin:/usr/bin:/bin"]},
    "rootfs": {"type": "layers", "diff_ids": ["sha256:" + sha256(layer) for layer in layers]},
}
with docker_registry(folder) as (_, put):
    digest = push(put, layers, [*OCI[:3], OCI[3].removesuffix("+gzip")], config)
(folder / "digest").write_text(digest)
