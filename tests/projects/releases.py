"""The outside projects, and how their source releases are fetched."""

from __future__ import annotations

import hashlib
import html
import os
import re
import subprocess
import urllib.parse
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path

TREE = Path(__file__).resolve().parents[2]
WORK = TREE / "build/projects"


@dataclass
class Project:
    file: str
    sha256: str
    # Patterns for the objects that stand for all, where two cores take too long for the whole.
    objects: list[str]
    whole: bool = False
    # The project's own switches, as `init` must find them and as a plain build is given them.
    definitions: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


PROJECTS = {
    "lightgbm": Project(
        "lightgbm-4.7.0.tar.gz",
        "f8e20f682c9aabd000bcf4a7ed8aa6f473c1adfecccae34ec24e823d156f4af0",
        ["*/cuda_score_updater.cu.o", "*/cuda_tree.cu.o", "*/io/file_io.cpp.o"],
        whole=True,
        definitions=["-DUSE_CUDA=ON", "-DBUILD_WITH_SHARED_NCCL=ON"],
    ),
    "llama-cpp-python": Project(
        "llama_cpp_python-0.3.38.tar.gz",
        "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f",
        ["*/acc.cu.o", "*/arange.cu.o", "*/ggml-cpu/vec.cpp.o", "*/ggml-alloc.c.o"],
        definitions=["-DGGML_CUDA=ON"],
    ),
    "xgboost": Project(
        "xgboost-3.5.0.tar.gz",
        "fe9fc8385e1857db2aa06c80f5f572295cabed4bf4f8d3ed2bb7b04cc3731926",
        ["*/common/common.cu.o", "*/context.cu.o", "*/common/version.cc.o"],
        definitions=["-DUSE_CUDA=ON"],
    ),
    "transformer-engine-jax": Project(
        "transformer_engine_jax-2.21.0.tar.gz",
        "63933921a234b509647639f3c3f1fdf00366b378f68b1f33eb88fbdb1fe4f0ad",
        [],
        whole=True,
    ),
    "causal-conv1d": Project(
        "causal_conv1d-1.7.0.tar.gz",
        "3202758494eaa7b597ce1c282dfa188889506bfcb92cad3c407d26736bfcd32b",
        ["*/causal_conv1d.o", "*/causal_conv1d_update.o"],
        env={"CAUSAL_CONV1D_FORCE_BUILD": "TRUE"},
    ),
    "transformer-engine-torch": Project(
        "transformer_engine_torch-2.21.0.tar.gz",
        "76c2d88c5558129a9e1885393f42afec85291b351a40efe8e10cb7d57839a3b7",
        ["*/csrc/common.o", "*/extensions/gemm.o"],
        env={"NVTE_PYTORCH_FORCE_BUILD": "TRUE"},
    ),
    "tilelang": Project(
        "tilelang-0.1.16.tar.gz",
        "d742f040d2bc310b94882cf08981225501acadd166fdccd0c86f308fdfcfbb71",
        ["*/cuda_device_api.cc.o", "*/stubs/cuda.cc.o", "*/src/ir.cc.o"],
        definitions=["-DUSE_CUDA=ON"],
    ),
}


def index_url() -> str:
    cache = (TREE / "build/default/CMakeCache.txt").read_text()
    built_in: str = re.findall("CUDA_CI_DEFAULT_INDEX_URL:STRING=(.*)", cache)[0]
    return os.environ.get("PIP_INDEX_URL", built_in).rstrip("/")


def unpack(name: str, destination: Path) -> None:
    project = PROJECTS[name]
    archive = WORK / project.file
    if not archive.exists():
        with urllib.request.urlopen(f"{index_url()}/{name}/") as page:
            link = re.findall(f'href="([^"]*{re.escape(project.file)})[#"]', page.read().decode())
            url = urllib.parse.urljoin(page.url, html.unescape(link[0]))
        with urllib.request.urlopen(url) as download:
            archive.write_bytes(download.read())
    if hashlib.sha256(archive.read_bytes()).hexdigest() != project.sha256:
        archive.unlink()
        message = f"{project.file} does not have the pinned hash"
        raise ValueError(message)
    subprocess.check_call(["tar", "--no-same-owner", "-xf", archive, "-C", destination.parent])
    (destination.parent / project.file.removesuffix(".tar.gz")).rename(destination)
    # A checkout of its own, with the same commit each time.
    date = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2026-01-01T00:00:00Z")
    git = ["git", "-c", "user.name=T", "-c", "user.email=t@t.invalid", "-c", "gc.auto=0"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        subprocess.run(
            [*git, *words], cwd=destination, env=os.environ | date, check=True, capture_output=True
        )
