"""A pass rests on what was compiled, linked and run."""

import shutil

import pytest
from support.harness import KERNEL, cmake_project, commit, need_root, write

LIBRARY = (
    "__global__ void scale(float* x) { *x *= 2; }\nvoid launch(float* x) { scale<<<1, 1>>>(x); }\n"
)


@pytest.fixture
def run(real):
    real.env.update(CUDA_CI_GPU="off", CUDA_CI_ARCH="80", CUDA_CI_JSON="true")
    return real


LINKS = {
    "nvcc": {"Makefile": "p: k.cu\n\tnvcc -arch=sm_80 -L../other/lib k.cu -o p\n"},
    "g++": {
        "Makefile": "p: k.cu\n\tnvcc -arch=sm_80 -c k.cu\n\tg++ k.o -o p ../other/lib/libcudart_static.a\n"
    },
    "cmake": {
        "CMakeLists.txt": cmake_project(
            "add_executable(p k.cu)\ntarget_link_directories(p PRIVATE ../other/lib)", "CUDA"
        )
    },
}


@pytest.mark.parametrize("linker", LINKS)
def test_another_releases_static_runtime_fails_and_a_copy_of_ours_does_not(run, tmp_path, linker):
    run.write({"k.cu": KERNEL, **LINKS[linker]})
    (tmp_path / "other/lib").mkdir(parents=True)
    for release, status in (("13.0.2", 0), ("13.1", 1)):
        root = run("setup", "--cuda-version", release).json["cuda-path"]
        shutil.copy(f"{root}/lib/libcudart_static.a", tmp_path / "other/lib")
        result = run("build", status=status)
    result.says("other/lib/libcudart_static.a, which is not from the toolchain's CUDA 13.0.2")


@pytest.mark.parametrize(("version", "status"), [(13000, 0), (12080, 1)])
def test_a_static_library_that_the_toolchain_lacks_is_judged_by_its_toolkit(
    fake, tmp_path, version, status
):
    other = write(
        tmp_path / "other",
        {
            "include/cuda_runtime_api.h": f"#define CUDART_VERSION  {version}\n",
            "lib/libcublas_static.a": "!<arch>\n",
        },
    )
    fake.write({"p.c": "int main() {}"})
    fake("build", "--build-command", f"$CC p.c -L{other}/lib -lcublas_static", status=status).says(
        "add cublas-static" if status else "comes from outside the toolchain"
    )


def test_an_inner_builds_kernels_are_checked(run):
    outer = """
        include(ExternalProject)
        ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner INSTALL_COMMAND "")
    """
    inner = cmake_project("add_library(inner SHARED k.cu)", "CUDA")
    run.write(
        {
            "CMakeLists.txt": cmake_project(outer, "NONE"),
            "inner/CMakeLists.txt": inner,
            "inner/k.cu": LIBRARY,
        }
    )
    assert [kernel["name"] for kernel in run("run").json["kernels"]] == ["scale"]
    run.write(
        {
            "inner/CMakeLists.txt": inner
            + "set_target_properties(inner PROPERTIES CUDA_ARCHITECTURES 75-real)"
        }
    )
    run("run", status=1).says("libinner.so lacks sm_80")


def test_a_product_outside_the_project_is_checked_and_a_vanished_one_is_named(run):
    run.write({"k.cu": KERNEL, "l.cu": LIBRARY})
    build = "nvcc -arch=sm_80 k.cu -o p; nvcc -arch=sm_75 -c l.cu -o ../l.o"
    run("run", "--build-command", build, status=1).says("l.o lacks sm_80")
    run("run", "--build-command", build + "; rm ../l.o").says(
        "l.cu was compiled, but is in none of the checked files"
    )


def test_a_library_is_judged_with_the_program_that_loads_it(run):
    makefile = """
        app: main.cpp libcore.so libfinal.so
        \t$(CXX) main.cpp -o $@ -L. -Wl,--no-as-needed -lfinal -lcore -Wl,-rpath,'$$ORIGIN'
        libcore.so: k.o
        \t$(CXX) -shared $^ -o $@ -L$(CUDA_PATH)/lib64 -lcudart
        libfinal.so: k.o libcore.so
        \t$(NVCC) -arch=sm_80 -Xcompiler -fPIC -dlink k.o -o link.o
        \t$(CXX) -shared link.o -o $@ -L. -lcore -L$(CUDA_PATH)/lib64 -lcudart -Wl,-rpath,'$$ORIGIN'
        k.o: k.cu
        \t$(NVCC) -arch=sm_80 -Xcompiler -fPIC -dc $< -o $@
    """
    run.write({"Makefile": makefile, "k.cu": LIBRARY, "main.cpp": "int main() {}"})
    assert run("run").check("libraries")["verdict"] == "passed"


def test_a_symbol_that_the_loading_program_only_mentions_is_undefined(fake):
    fake.write(
        {
            "l.c": "int absent(); int f() { return absent(); }",
            "p.c": 'int f(); const char* s = "absent"; int main() { return f(); }',
        }
    )
    build = (
        "$CC -shared -fPIC l.c -o libl.so; $CC p.c -L. -ll -Wl,-rpath,$PWD,--allow-shlib-undefined"
    )
    fake("run", "--gpu", "off", "--build-jit", "--build-command", build, status=1).says(
        "libl.so will not load: the symbol absent"
    )


def test_inits_config_fails_a_project_that_builds_no_kernel_without_a_gpu(fake):
    lists = cmake_project("add_executable(m m.c)", "C")
    commit(fake.write({"CMakeLists.txt": lists, "m.c": "int main() {}", "k.cu": KERNEL}))
    fake("init")
    fake("run", status=1).says("nothing that was built holds a kernel")


def test_kernel_checks_that_are_all_left_out_are_not_called_passed(run):
    check = '{kernel: fill, file: k.cu, grid: 1, block: 1, args: {p: "out i32[1]"}, reference: {run: "true"}}'
    commit(
        run.write(
            {
                "k.cu": KERNEL,
                "cuda-ci.yml": f"verify: {{kernels: [{check}]}}",
                ".gitignore": "build",
            }
        )
    )
    result = run("run", "--changed-since", "HEAD")
    assert "kernels" not in [each["name"] for each in result.json["checks"]]


@pytest.mark.parametrize(
    "words",
    [
        ("--build-shard", "1/2", "--build-prebuilt", "b.tar"),
        ("--build-preset", "p", "--build-system", "make"),
        ("--build-preset", "p", "--build-command", "true"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(fake, index, words):
    fake("run", *words, status=2).says(
        words[0][2:].replace("-", "."), words[2][2:].replace("-", ".")
    )
    assert not index.server.requests


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ({}, 0),
        ({"build-jobs": "2"}, 0),
        ({"gpu": "off"}, 1),
        ({"arch": "80"}, 4),
        ({"gpu": "off", "stages": "setup"}, 0),
    ],
)
def test_another_actions_input_means_set_up_alone_only_if_nothing_asks_for_more(
    fake, step, inputs, status
):
    fake.write({"Makefile": "all:\n\tfalse\n"})
    step("run", {"version": "13.0.2", "components": "cublas", **inputs}, status=status)


def test_without_bash_a_pipe_does_not_hide_a_failure(fake, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("gcc", "g++", "ccache", "tee"):
        (programs / name).symlink_to(f"/usr/bin/{name}")
    fake.env["PATH"] = programs
    fake("build", "--build-command", "false || true")
    assert fake("build", "--build-command", "false | tee log", status=None).status in {1, 3}


@pytest.mark.parametrize("name", ["b.tar", "b.tar.zst"])
def test_a_bundle_that_cannot_be_written_leaves_no_part(fake, tmp_path, name):
    need_root()
    fake.write({"p.c": "int main() {}", "data": "".join(map(str, range(50_000)))})
    (tmp_path / "disk").mkdir()
    full_disk = 'mount -t tmpfs -o size=4k none ../disk; ! "$@" || exit 9; ls -A ../disk'
    prefix = ["unshare", "--mount", "sh", "-ec", full_disk, "-"]
    result = fake(
        "build", "--build-command", "$CC p.c", "--build-bundle", f"../disk/{name}", prefix=prefix
    )
    assert result.says("the disk is full").out == ""
