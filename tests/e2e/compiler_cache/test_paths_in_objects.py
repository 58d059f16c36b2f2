"""An object is what a plain compile in that checkout gives, whether or not it is a hit."""

import os

import pytest
from support.compiler import Compiler
from support.harness import commit, shell, write

USES = "const char* f() { return __FILE__; }"
# The source, the flags, and whether another checkout can share the object.
HOST = {
    "no path": ("int f() { return 1; }", "-c $PWD/f.cpp", True),
    "a relative path": (USES, "-c f.cpp", True),
    "its own map": (USES, "-g -ffile-prefix-map=$PWD=. -c $PWD/f.cpp", True),
    "__FILE__": (USES, "-c $PWD/f.cpp", False),
    "a header's": ("#include <f.h>", "-I$PWD -c f.cpp", False),
    "only its size": ("int f() { return sizeof __FILE__; }", "-c $PWD/f.cpp", False),
    "the size of the builtin": (
        "int f() { return __builtin_strlen(__builtin_FILE()); }",
        "-O2 -c $PWD/f.cpp",
        False,
    ),
    "debug information": ("int f;", "-g -c f.cpp", False),
    "compressed debug information": ("int f;", "-g -Wa,--noexecstack -gz -c f.cpp", False),
    "a sanitizer": ("int f(int n) { return n + 1; }", "-fsanitize=undefined -c $PWD/f.cpp", False),
    "a map of the folder above": (USES, "-ffile-prefix-map=${PWD%/*}=. -c $PWD/f.cpp", False),
}
DEVICE = {
    "no path": ("__global__ void k(int* p) { *p = 1; }", "", True),
    "assert": ("#include <cassert>\n__global__ void k(int* p) { assert(p); }", "", False),
    "line information": ("__global__ void k(int* p) { *p = 1; }", "-lineinfo", False),
}


def compile_in_two_checkouts(ci, files, command, plain_command, read):
    """Gives the outcomes of a compile in each, and of one more in each."""
    compilers, outcomes = [], []
    for name in ("one", "the-other"):
        ci.project = write(ci.project.parent / name, files)
        commit(ci.project)
        compilers.append(Compiler(ci))
    for compiler in compilers * 2:
        outcomes.append(compiler.outcome("sh", "-c", command))
        ours = read(compiler.folder)
        compiler.outcome("sh", "-c", plain_command)
        assert ours == read(compiler.folder)
    return outcomes


@pytest.mark.parametrize("case", HOST)
def test_a_host_object_is_the_plain_one(fake, case):
    source, flags, is_shared = HOST[case]
    outcomes = compile_in_two_checkouts(
        fake,
        {"f.cpp": source, "f.h": USES},
        f"$CXX {flags}",
        f"/usr/bin/g++ {flags}",
        lambda folder: (folder / "f.o").read_bytes(),
    )
    assert outcomes == ["miss", "hit" if is_shared else "miss", "hit", "hit"]


@pytest.mark.parametrize("case", DEVICE)
def test_device_code_is_the_plain_one(real, case):
    source, flags, is_shared = DEVICE[case]
    words = f"-arch=sm_80 -Xfatbin=-compress-all {flags} -c $PWD/k.cu"

    def device_code(folder):
        shell("objcopy", "-O", "binary", "-j", ".nv_fatbin", "k.o", "code", cwd=folder)
        return (folder / "code").read_bytes()

    outcomes = compile_in_two_checkouts(
        real, {"k.cu": source}, f"nvcc {words}", f"nvcc.real {words}", device_code
    )
    assert outcomes == ["miss", "hit" if is_shared else "miss", "hit", "hit"]


BODY = "\n__global__ void with() {}\n#else\n__global__ void without() {}\n#endif\n"
TESTS = {
    "in another folder's macro": '#include "include/config.h"\n#if HAVE_OPT',
    "computed": "#define S(x) #x\n#define X(x) S(x)\n#if __has_include(X(TUNED.h))",
}


@pytest.mark.parametrize("case", TESTS)
@pytest.mark.parametrize("command", ["nvcc -ptx", "$CXX -x c++ -D__global__= -c"])
def test_a_header_that_only_the_preprocessor_can_name_is_noticed(real, case, command):
    real.write(
        {"k.cu": TESTS[case] + BODY, "include/config.h": '#define HAVE_OPT __has_include("opt.h")'}
    )
    compiler = Compiler(real)

    def outcome():
        result = compiler.outcome("sh", "-c", f"{command} -DTUNED=opt k.cu -o out")
        return result, b"without" in (real.project / "out").read_bytes()

    assert [outcome(), outcome()] == [("miss", True), ("hit", True)]
    real.write({"opt.h": ""})
    assert [outcome(), outcome()] == [("miss", False), ("hit", False)]


@pytest.mark.parametrize("folder", ["ns::core", "a:b", "a#b", "a$b", "a\\b", "é"])
def test_any_headers_path_hits_and_follows_its_edits(fake, folder):
    fake.write({"f.c": '#include "n.h"', f"{folder}/n.h": "int old;"})
    compiler = Compiler(fake)
    command = ("timeout", "20", compiler.env["CC"], f"-I{folder}", "-c", "f.c")
    assert [compiler.outcome(*command) for _ in range(2)] == ["miss", "hit"]
    fake.write({f"{folder}/n.h": "int new;"})
    assert [compiler.outcome(*command) for _ in range(2)] == ["miss", "hit"]
    assert "new" in shell("nm", fake.project / "f.o")


def test_ccache_sees_no_path_of_the_users(fake, tmp_path):
    fake.write({"private.c": '#include "private.h"', "private.h": "int n;"})
    compiler, log = Compiler(fake), tmp_path / "ccache.log"
    command = (compiler.env["CC"], "-c", "private.c")
    outcomes = [compiler.outcome(*command, env={"CCACHE_LOGFILE": str(log)}) for _ in range(2)]
    assert outcomes == ["miss", "hit"]
    assert "-DKEY=" in log.read_text()
    assert "private" not in log.read_text()


def test_variants_that_read_other_headers_are_all_kept(fake):
    fake.write({"f.c": '#include "choice.h"', **{f"{n}.h": f"int v{n};" for n in range(4)}})
    compiler = Compiler(fake)

    def outcome(number):
        fake.write({"choice.h": f'#include "{number}.h"'})
        result = compiler.outcome(compiler.env["CC"], "-c", "f.c")
        assert f"v{number}" in shell("nm", fake.project / "f.o")
        return result

    assert [outcome(number) for number in range(4)] == ["miss"] * 4
    assert [outcome(number) for number in (0, 3, 2, 1)] == ["hit"] * 4


def test_a_header_that_is_a_pipe_is_read_only_by_the_compiler(fake):
    fake.write({"f.c": '#include "n.h"'})
    os.mkfifo(fake.project / "n.h")
    outcome = Compiler(fake).outcome("timeout", "20", "sh", "-c", "echo 'int n;' >n.h & $CC -c f.c")
    assert outcome == "uncacheable"


@pytest.mark.slow
def test_a_ccache_that_hangs_is_waited_for_once(fake):
    fake.write({"f.c": "int f;", "hanging": "#!/bin/sh\necho >>$0.calls\nexec sleep 600\n"})
    compiler = Compiler(fake)
    hanging = {"CUDA_CI_LAUNCHER_CCACHE": str(fake.project / "hanging")}
    for _ in range(2):
        assert compiler.outcome(compiler.env["CC"], "-c", "f.c", env=hanging) == "uncacheable"
    assert (fake.project / "hanging.calls").read_text() == "\n"
