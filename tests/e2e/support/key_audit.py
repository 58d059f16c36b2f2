"""Checks the cache's key against what a compiler really does, as strace shows it.

A hit is safe only if it has read each file that the real compile opens, and has looked for each
that the real compile looks for in vain. So both are traced, and neither is asked what it did.
"""

import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

CALL = re.compile(r'(\w+)\((?:\w+<([^>]*)>)?(?:, )?(?:"((?:[^"\\]|\\.)*)")?(.*)\) += (.*)')
CALLS = "%file,getdents64,read,pread64,mmap"
MAPPED = re.compile(r"\d<([^>]*)>")
OURS = re.compile(r"ccache|cuda-ci-launcher")
# What any program reads, and what cannot reach an object: the kernel's folders, the C library and
# its like, and the texts of diagnostics.
OF_THE_SYSTEM = re.compile(
    r"/usr/bin/(da|ba)sh$|/(proc|sys|dev|etc)/|/usr/(share/(locale|zoneinfo)|lib/(locale|os-release))"
    r"|.*/gconv/|.*/(glibc-hwcaps|tls|haswell|x86_64|avx512_1)(/|$)"
    r"|.*/(?!lib(clang|LLVM|bfd|opcodes))[^/]*\.so[.\d]*$"
)
# Clang's driver looks for ROCm, CUDA and cross compilers, which a host compile does not use.
CLANGS_SURVEY = re.compile(
    r"/opt/rocm|.*/(\.hipVersion|ptxas|cuda\.h|lib/lib|\w+-pc-linux-gnu)$"
    r"|/usr/lib\w*(/gcc(-cross)?(/[^/]+)?)?$"
)
LINKER_INPUT = re.compile(r".*/(crt\w+\.o|lib\w+\.a|liblto_plugin\.so|lto-wrapper)$")


@cache
def plain(path):
    return os.path.realpath(path)


class Accesses:
    """What the processes of one command did with files."""

    def __init__(self, command, folder, env, *, by_us):
        self.read, self.written, self.listed = set(), set(), set()
        self.seen, self.opened, self.missed, self.missed_folders = set(), set(), set(), set()
        with tempfile.TemporaryDirectory() as traces:
            tracing = ["strace", "-ff", "--seccomp-bpf", "-y", "-s0", "-e", f"trace={CALLS}"]
            done = subprocess.run(
                [*tracing, "-o", f"{traces}/t", "sh", "-c", f"exec {command}"],
                cwd=folder,
                env={**env, "TMPDIR": traces},
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, done.stderr
            for trace in Path(traces).glob("t.*"):
                self.follow(trace.read_text(errors="replace").splitlines(), folder, by_us)
        for paths in (self.read, self.opened, self.missed):
            paths.difference_update(self.written, [p for p in paths if p.startswith(traces)])

    def follow(self, lines, folder, by_us):
        is_ours = True
        for match in filter(None, map(CALL.match, lines)):
            call, base, name, rest, result = match.groups()
            path = os.path.join(base or folder, name or "")  # noqa: PTH118 - it must keep ".."
            if call == "execve" and result == "0":
                is_ours = is_cuda_ci(plain(path))
            if is_ours != by_us:
                continue
            if call == "getdents64":
                self.listed.add(base)
            elif call in {"read", "pread64", "mmap"}:
                self.read.update([base] if base else MAPPED.findall(rest))
            elif "ENOENT" in result or "ENOTDIR" in result:
                # A search along PATH ends at a program that is then judged itself.
                if call != "execve":
                    (self.missed_folders if path.endswith("/.") else self.missed).add(plain(path))
            elif re.search(r"O_CREAT|O_WRONLY|O_RDWR", rest):
                self.written.add(plain(path))
            else:
                kind = {"execve": self.read, "openat": self.opened}.get(call, set())
                kind.add(plain(path))
                self.seen.add(plain(path))


@cache
def is_cuda_ci(program):
    """The launcher goes by the names of compilers."""
    path = Path(program)
    return bool(OURS.search(path.name)) or (
        path.stat().st_size < 8 << 20 and b"CUDA_CI_LAUNCHER_NOTES" in path.read_bytes()
    )


def uncovered_files(command, folder, env):
    """What the key does not cover of one compile, a shell command that must be in the cache."""
    with tempfile.TemporaryDirectory() as notes:
        log = Path(notes, "compiles")
        log.touch()
        # Without its notes, the launcher cannot recognise any file unread.
        cached = {**env, "CUDA_CI_LAUNCHER_NOTES": notes, "CUDA_CI_LAUNCHER_LOG": str(log)}
        hit = Accesses(command, folder, cached, by_us=True)
        assert log.read_text().startswith("1:0"), f"no hit: {log.read_text()[:200]}"
    uncached = {name: value for name, value in env.items() if not name.startswith("CUDA_CI_")}
    real = Accesses(command, folder, uncached, by_us=False)
    assert any(path.endswith((".h", ".c", ".cu", ".cpp")) for path in real.read)

    def is_ruled_out(path):
        places = [path, *map(str, Path(path).parents)]
        nearest = next(place for place in places if Path(place).exists())
        return nearest in hit.listed or not hit.missed.isdisjoint(places)

    def has_empty_answer(folder):
        return any(path.startswith(f"{folder}/") for path in hit.missed)

    uncovered = {
        "read": filter(os.path.isfile, real.read - hit.read),
        "tested for": filter(os.path.isfile, real.opened - hit.seen),  # As __has_include does.
        "sought": (path for path in real.missed if not is_ruled_out(path)),
        "sought the folder": (
            path
            for path in real.missed_folders
            if not (is_ruled_out(path) or has_empty_answer(path))
        ),
    }
    is_clang = any("libclang" in path for path in real.read)
    exempt = [OF_THE_SYSTEM, LINKER_INPUT, *[CLANGS_SURVEY] * is_clang]
    return sorted(
        f"{access} {path}"
        for access, paths in uncovered.items()
        for path in paths
        if not any(kind.match(path) for kind in exempt)
    )
