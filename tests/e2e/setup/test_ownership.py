"""cuda-ci removes and overwrites only what it made, and leaves nothing of its own behind."""

import signal
from pathlib import Path

import pytest
from support.harness import KERNEL, TOOLS, cmake_project, shell, wait_until

USERS = dict.fromkeys(
    ("jit/mine.py", "tmp/notes", "c/main.c", "c/0/main.c", "lock/door", "0/stats.csv"), "mine"
)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("ccache", ["/usr/bin/ccache", TOOLS / "main/bin/ccache"])
@pytest.mark.parametrize("others", [USERS, {"README": ""}], ids=["in the way", "beside"])
def test_a_cache_among_the_users_files_works_and_is_cleared_without_them(fake, ccache, others):
    fake.use_program(ccache)
    fake.write({"f.c": "int f;"})
    cache = fake.write({f"mixed/{name}": text for name, text in others.items()}) / "mixed"
    fake.env["CUDA_CI_CACHE_DIR"] = cache
    build = ("build", "--json", "--build-command", "$CC -c f.c")
    assert [fake(*build).cache[0] for _ in range(2)] == [0, 1]
    fake("cache", "prune", "--cache-size", "1K")
    assert files_in(cache) >= set(others)
    fake(*build)
    fake("cache", "clear")
    assert files_in(cache) == set(others)


def test_a_store_in_a_folder_of_the_users_keeps_what_is_there(fake):
    fake("setup")
    mine = {f"v1/{kind}/mine/file": "" for kind in ("toolchains", "packages", "staging")}
    for name in mine:
        (fake.store / name).parent.mkdir(parents=True)
        (fake.store / name).touch()
    for command in (["doctor"], ["cache", "prune", "--store-size", "0"], ["cache", "clear"]):
        fake(*command)
    assert files_in(fake.store) >= set(mine)


def test_configuring_anew_spares_other_builds(fake):
    fake.write(
        {
            "CMakeLists.txt": cmake_project("", "NONE"),
            "other/CMakeLists.txt": cmake_project("", "NONE"),
        }
    )
    for source, folder in ((".", "build/debug"), ("other", "others")):
        shell("cmake", "-S", source, "-B", folder, cwd=fake.project)
    mine = files_in(fake.project / "build/debug")
    for value in (1, 2):
        fake("build", "--build-dir", "build", "--build-args", f"-DA={value}")
    assert files_in(fake.project / "build/debug") == mine
    fake("build", "--build-dir", "others", status=2).says("a build of another project")


def test_a_report_is_written_through_a_link(fake):
    fake.write({"kept/junit.xml": ""})
    (fake.project / "junit.xml").symlink_to("kept/junit.xml")
    fake("run", "--build-jit", "--gpu", "optional", "--verify-junit", "junit.xml")
    assert "<testsuite" in (fake.project / "kept/junit.xml").read_text()


def test_the_second_run_in_a_build_folder_waits(fake):
    command = "mkdir busy; while [ ! -e go ]; do sleep 0.02; done; rmdir busy"
    first = fake.start("build", "--build-command", command)
    wait_until((fake.project / "busy").exists)
    second = fake.start("build", "--build-command", command)
    waits = any("Waiting for another cuda-ci" in line for line in second.stderr)
    (fake.project / "go").touch()
    assert (waits, first.wait(30), second.wait(30)) == (True, 0, 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
@pytest.mark.parametrize("call", ["-c", "-c --keep"])
def test_a_signal_during_a_compile_leaves_nothing_in_tmpdir(real, number, call):
    slow = (
        '#!/bin/sh\ncase "$*" in *cudafe1*) touch began; sleep 60;; esac\nexec /usr/bin/g++ "$@"\n'
    )
    real.write({"k.cu": KERNEL, "g++": slow})
    build = real.start("build", "--build-command", f"nvcc -ccbin ./g++ {call} k.cu")
    wait_until((real.project / "began").exists)
    build.send_signal(number)
    build.communicate()
    assert build.returncode == 128 + number
    assert not list(Path(real.env["TMPDIR"]).iterdir())
