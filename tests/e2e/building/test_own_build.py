"""A project gets the build that it would have without cuda-ci, but for the toolchain."""

import json
import os
import re

import pytest
from support.harness import KERNEL, cmake_project, commit, shell, write


def cmake_cache(folder):
    entries = re.findall(
        r"(?m)^(\w+):(?!INTERNAL)\w+=(.*)", (folder / "CMakeCache.txt").read_text()
    )
    return {name: value.replace(str(folder), "BUILD") for name, value in entries}


def test_cmakes_cache_and_commands_are_those_of_a_plain_build(real, tmp_path):
    body = """
        if(CMAKE_CXX_COMPILER_LAUNCHER OR DEFINED ENV{SOURCE_DATE_EPOCH})
          message(FATAL_ERROR "not what the author gets")
        endif()
        if(NOT CMAKE_BUILD_TYPE)
          set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
        endif()
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        add_executable(p k.cu h.cpp)
    """
    commit(real.write({"CMakeLists.txt": cmake_project(body), "k.cu": KERNEL, "h.cpp": "int h;"}))
    built = real("build", "--json", "--arch", "80")
    assert (built.cache, built.json["warnings"]) == ((0, 2, 0), [])
    plain, ours = tmp_path / "plain", real.project / "build/cuda-ci"
    toolchain = {"CUDACXX": built.json["cuda-path"] + "/bin/nvcc", "CUDAHOSTCXX": "/usr/bin/g++"}
    shell(
        "cmake", "-GNinja", "-B", plain, "-DCMAKE_CUDA_ARCHITECTURES=80", **real.options(toolchain)
    )

    assert {name for name, _ in cmake_cache(ours).items() ^ cmake_cache(plain).items()} == {
        "CMAKE_CXX_COMPILER",
        "CMAKE_CUDA_COMPILER_LAUNCHER",
    }
    commands = [
        [
            re.sub(r"[^\s=]+/cuda-host/", "/usr/bin/", each["command"]).split()[1:]
            for each in json.loads((folder / "compile_commands.json").read_text())
        ]
        for folder in (ours, plain)
    ]
    assert commands[0] == commands[1]
    real.script(f"cmake -B {tmp_path}/later-step")


def test_only_the_users_misspelt_definitions_are_named(fake):
    fake.write({"CMakeLists.txt": cmake_project('option(FAST "" OFF)', "NONE")})
    result = fake("build", "--json", "--arch", "80", "--build-args", "-DFAST=ON -DFATS=ON")
    assert [warning.split(",")[0] for warning in result.json["warnings"]] == [
        "build.args defines FATS"
    ]
    assert "Manually-specified" not in fake("build", "--arch", "90").err


def test_a_wrapper_around_nvcc_is_not_taken_for_it_and_its_nvcc_is_cached(real):
    wrapper = '#!/bin/sh\ncase "$*" in *-ccbin*) exit 9;; esac\nexec nvcc "$@"\n'
    real.write({"nvcc_wrapper": wrapper, "k.cu": KERNEL})
    words = ("build", "--json", "--build-command", "ccache $CXX -c k.cu")
    caches = [real(*words, env={"CXX": real.project / "nvcc_wrapper"}).cache for _ in range(2)]
    assert caches == [(0, 1, 0), (1, 0, 0)]


def test_a_users_compiler_stays_and_is_cached_also_behind_ccaches_settings(fake):
    fake.write({"a.c": "int a;", "b.c": "int b;"})
    command = 'test "$CC" = gcc; $CC -c a.c; $CC -fsyntax-only a.c; ccache base_dir=/ hash_dir=false gcc -c b.c'
    assert fake("build", "--json", "--build-command", command, env={"CC": "gcc"}).cache == (0, 2, 0)


def test_a_cuda_compiler_of_the_users_is_kept_or_its_replacement_is_told(fake):
    assert fake.environment(env={"CUDACXX": "clang++"})["CUDACXX"] == "clang++"
    result = fake("setup", "--json", env={"NVCC": "/other/bin/nvcc -lineinfo"}).says(
        "/other/bin/nvcc"
    )
    assert result.json["env"]["NVCC"] == result.json["cuda-path"] + "/bin/nvcc -lineinfo"
    fake("setup", "--env", "CUDAARCHS=75", "--arch", "80").says("`env` gives CUDAARCHS a value")


@pytest.mark.parametrize(("compiler", "kept"), [("clang++", True), ("/other/bin/nvcc", False)])
def test_a_presets_cuda_compiler_is_kept_or_its_replacement_is_told(fake, compiler, kept):
    preset = {
        "name": "p",
        "binaryDir": "build",
        "cacheVariables": {"CMAKE_CUDA_COMPILER": compiler},
    }
    presets = json.dumps({"version": 3, "configurePresets": [preset]})
    fake.write({"CMakeLists.txt": cmake_project("", "NONE"), "CMakePresets.json": presets})
    assert ("takes its place" in fake("build", "--build-preset", "p").err) != kept
    assert (cmake_cache(fake.project / "build")["CMAKE_CUDA_COMPILER"] == compiler) == kept


@pytest.mark.parametrize("in_git", [False, True])
def test_new_flags_rebuild_what_was_compiled_and_nothing_else(fake, in_git):
    makefile = "all: p q r.o\np: p.o\np.o: vendored.h k.ptx\nq:\n\t$(CC) $(CFLAGS) p.c -o q\nr.o: p.c\n\t/usr/bin/gcc $(CFLAGS) -c p.c -o r.o\nvendored.h k.ptx: p.c\n\tfalse >$@\n"
    files = {"p.c": "int main(void) { return N; }", "vendored.h": "kept", "k.ptx": "kept"}
    fake.write({"Makefile": makefile, **files, ".gitignore": "build\n"})
    os.utime(fake.project / "p.c", (1e9, 1e9))
    if in_git:
        commit(fake.project)
    objects = set()
    for number in (3, 4):
        # A failure in between must not make the old objects pass for new.
        fake("build", "--env", f"CFLAGS=-DN={number}", "--build-targets", "none", status=1)
        fake("build", "--env", f"CFLAGS=-DN={number}")
        assert fake.script("./p || echo $?; ./q || echo $?").out.split() == [str(number)] * 2
        objects.add((fake.project / "r.o").read_bytes())
    assert len(objects) == 2
    assert [(fake.project / name).read_text() for name in ("vendored.h", "k.ptx")] == ["kept"] * 2


def test_without_the_cache_or_git_other_architectures_still_rebuild_device_code(real):
    real.write({"k.cu": KERNEL, "Makefile": "k.cubin: k.cu\n\tnvcc -cubin $(NVCC_GENCODE) k.cu\n"})
    for arch in ("80", "90"):
        words = ("--cache-enabled", "false", "--gpu", "off", "--arch", arch)
        assert real("run", "--json", *words).json["kernels"][0]["arch"] == arch


def test_a_null_unsets_a_variable_of_the_users_or_of_ours(fake):
    fake.write({"cuda-ci.yml": "env: {MINE: null, LD_LIBRARY_PATH: ~, EMPTY: ''}\n"})
    fake.env["MINE"] = "1"
    check = 'test "${MINE-unset} ${LD_LIBRARY_PATH-unset} ${EMPTY-unset}" = "unset unset "'
    fake.script(check)
    shell("bash", "-ec", fake("env", "--shell", "bash").out + check, **fake.options({}))
    assert fake.environment("--env", "MINE=2")["MINE"] == "2"


def test_placeholders_reach_a_projects_own_variables(fake):
    config = "arch: [80, 90a]\nenv:\n  CUDAPATH: <cuda-ci.root>\nbuild:\n  args: [SMS=<cuda-ci.arch-spaces>]\n"
    fake.write({"cuda-ci.yml": config, "Makefile": "all:\n\techo $(CUDAPATH) $(SMS) >seen\n"})
    root = fake("build", "--json").json["cuda-path"]
    assert (fake.project / "seen").read_text() == f"{root} 80 90a\n"
    fake("build", "--env", "A=<cuda-ci.rot>", status=2).says("<cuda-ci.root>")


def test_a_line_that_only_sets_a_variable_is_warned_of_and_the_advice_works(fake):
    lines = "OUT=here\ntouch ./$OUT"
    fake("build", "--build-command", lines).says(
        "`OUT` in build.command has no effect", "#!/bin/bash"
    )
    assert not (fake.project / "here").exists()
    assert (
        fake("build", "--json", "--build-command", f"#!/bin/bash\n{lines}").json["warnings"] == []
    )
    assert (fake.project / "here").exists()


def test_a_frameworks_own_libraries_go_before_the_toolchains(fake, python):
    library = next(python.glob("lib/*/site-packages")) / "nvidia/cu13/lib"
    write(library, {"libcudart.so.13": "the framework's"})
    fake.write(
        {"CMakeLists.txt": cmake_project('file(WRITE seen "$ENV{LD_LIBRARY_PATH}")', "NONE")}
    )
    fake.env["VIRTUAL_ENV"] = python
    entered = fake.environment()
    assert entered["LD_LIBRARY_PATH"].split(":")[0] == str(library)
    assert (
        str(library)
        not in fake.environment(env={**entered, "VIRTUAL_ENV": None})["LD_LIBRARY_PATH"]
    )
    fake("build")
    assert str(library) not in (fake.project / "seen").read_text()


@pytest.mark.parametrize(("function", "is_first"), [("PyInit_m", True), ("plain", False)])
def test_tests_get_a_frameworks_libraries_if_a_python_module_was_built(
    fake, python, function, is_first
):
    library = next(python.glob("lib/*/site-packages")) / "nvidia/cu13/lib"
    write(library, {"libcudart.so.13": "the framework's"})
    fake.write(
        {
            "m.c": f"void {function}() {{}}",
            "Makefile": "# Needs no python\nm.so:\n\t$(CC) -shared m.c -o $@\n",
        }
    )
    tests = '[{run: "echo $LD_LIBRARY_PATH >seen", gpus: 0}]'
    fake("run", "--gpu", "off", "--verify-tests", tests, env={"VIRTUAL_ENV": python}, status=None)
    assert (fake.project / "seen").read_text().startswith(str(library)) == is_first
