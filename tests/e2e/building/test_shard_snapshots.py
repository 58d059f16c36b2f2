"""A shard changes nothing but the cache, however it ends."""

import contextlib
import random
import signal
import time

import pytest
from support.harness import TOOLS, cmake_project, commit, shell, wait_until, write

# Each holds the checkout's path, so only a compile at the real place can serve the final build.
SOURCES = {f"f{n}.c": f'#include "made.h"\nconst char* f{n} = __FILE__;\n' for n in range(6)}
MAKEFILE = """
    OBJECTS = $(patsubst %.c,%.o,$(wildcard f*.c))
    all: libk.so libvendor.a plugin.tar install
    libk.so: $(OBJECTS)
    \trm -f $@; $(CC) -shared $^ -o $@
    libvendor.a: f0.o
    \tar r $@ $^
    plugin.tar: stamp
    \ttar cf $@ libk.so
    stamp: libk.so
    \ttouch $@
    install: libk.so
    \tinstall -D libk.so ../prefix/relative/libk.so
    \tinstall -D libk.so PREFIX/libk.so
    %.o: %.c
    \t$(CC) -g -fPIC -Iinclude -c $< -o $@
"""
CMAKE = """
    file(WRITE ${CMAKE_BINARY_DIR}/made.h "")
    file(WRITE ${CMAKE_SOURCE_DIR}/configured.txt "")
    file(GLOB sources f*.c)
    add_library(k SHARED ${sources})
    target_compile_options(k PRIVATE -g "-DTOP=${CMAKE_SOURCE_DIR}" -I${CMAKE_BINARY_DIR})
    set_target_properties(k PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR})
    add_custom_command(TARGET k POST_BUILD COMMAND cp $<TARGET_FILE:k> PREFIX)
"""
MESON = f"""
    project('k', 'c')
    configure_file(output: 'made.h', configuration: {{}})
    k = shared_library('k', {list(SOURCES)})
    custom_target(input: k, output: 'copied', command: ['sh', '-c', 'cp @INPUT@ PREFIX && touch @OUTPUT@'], build_by_default: true)
"""
SETUP = f"""
    import glob, shutil, setuptools
    open("version.py", "w").close()
    setuptools.setup(name="k", version="1", py_modules=[], ext_modules=[setuptools.Extension("k", {list(SOURCES)}, ["include"])])
    for built in glob.glob("build/**/k*.so", recursive=True):
        shutil.copy(built, "PREFIX/libk.so")
"""
PROJECTS = {
    "make": {"Makefile": MAKEFILE, "include/made.h": ""},
    "cmake": {"CMakeLists.txt": cmake_project(CMAKE, "C")},
    "meson": {"meson.build": MESON},
    "pip": {"setup.py": SETUP, "include/made.h": ""},
}


def snapshot(*folders):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None
        for folder in folders
        for path in folder.rglob("*")
    }


@pytest.mark.parametrize("system", PROJECTS)
def test_the_project_and_a_prefix_beside_it_stay_as_they_are(fake, python, tmp_path, system):
    prefix = write(tmp_path / "prefix", {"libk.so": "good", "relative/libk.so": "good"})
    fake.write(
        {name: text.replace("PREFIX", str(prefix)) for name, text in PROJECTS[system].items()}
    )
    commit(fake.write({**SOURCES, "libk.so": "tracked", "vendor.txt": ""}))
    shell("ar", "rc", "libvendor.a", "vendor.txt", cwd=fake.project)
    fake.use_program(TOOLS / "main/bin/meson")
    fake.env["CUDA_CI_PYTHON"] = python
    fake("setup")
    before = snapshot(fake.project, prefix)

    def is_unchanged():
        with contextlib.suppress(FileNotFoundError):
            return snapshot(fake.project, prefix) == before
        return False

    started = time.monotonic()
    fake("build", "--build-shard", "1/2").says("compiled 3 of 6")
    seconds = time.monotonic() - started
    assert snapshot(fake.project, prefix) == before
    choices = random.Random(system)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        process = fake.start(
            "build", "--build-shard", "2/2", "--cache-dir", tmp_path / f"cache{ending}"
        )
        time.sleep(choices.uniform(0.3, 1) * seconds)
        process.send_signal(ending)
        process.communicate()
        wait_until(is_unchanged, seconds=5)
    fake("build", "--build-shard", "2/2")
    assert snapshot(fake.project, prefix) == before

    assert fake("build", "--json").cache == (6, 0, 0)
    assert (prefix / "libk.so").read_bytes().startswith(b"\x7fELF")
    before = snapshot(fake.project, prefix)
    fake("build", "--build-shard", "1/2").says("compiled 3 of 6")
    assert snapshot(fake.project, prefix) == before


def test_a_build_that_must_write_elsewhere_first_is_left_to_the_final_build(fake, tmp_path):
    fake.write({"a.c": "int a;"})
    words = ("--build-before", f"touch {tmp_path}/outside", "--build-command", "$CC -c a.c")
    fake("build", "--build-shard", "1/1", *words).says("cannot be shared safely", "final build")
    assert not (tmp_path / "outside").exists()


def test_without_landlock_a_shard_runs_nothing(fake, tmp_path):
    old_kernel = [
        "strace",
        "-f",
        "-o",
        "/dev/null",
        "-e",
        "inject=landlock_create_ruleset:error=ENOSYS",
    ]
    command = f"touch {tmp_path}/ran"
    fake("build", "--build-shard", "1/1", "--build-command", command, prefix=old_kernel).says(
        "no Landlock"
    )
    assert not (tmp_path / "ran").exists()
