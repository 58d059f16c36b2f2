"""link-only: headers and stubs in place of libraries."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from support.fakes import Index
from support.harness import BUILD, DATA, KERNEL, PYTHON, TOOLS, cmake_project, shell, write
from support.mirrors import publish_cuda_12

LIBRARY = r"""
    #include <stdio.h>
    const long cublasTable[40] = {7};
    int cublasCount __attribute__((aligned(64))) = 3;
    __thread int cublasLast;
    int cublasOld(void) { return 1; }
    __asm__(".symver cublasOld,cublasCall@OLD");
    int cublasNew(void) { return puts("the real one") < 0; }
    __asm__(".symver cublasNew,cublasCall@@NEW");
"""
HEADER = 'extern "C" { int cublasCall(); extern const long cublasTable[40]; extern int cublasCount; extern __thread int cublasLast; }\n'
CALLER = "#include <cublas_v2.h>\nint main(int n, char**) { return n > 1 ? cublasCall() + cublasTable[n] + cublasLast : cublasCount < 0; }"
LINK = "g++ -no-pie main.cpp -I$CUDA_PATH/include -L$CUDA_PATH/lib -lcublas"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = write(
        tmp_path_factory.mktemp("library"), {"l.c": LIBRARY, "map": "OLD {}; NEW { cublas*; } OLD;"}
    )
    shell(
        "cc",
        "-shared",
        "-fPIC",
        "l.c",
        "-Wl,-soname,libcublas.so.13,--version-script=map",
        "-o",
        "l.so",
        cwd=folder,
    )
    return (folder / "l.so").read_bytes() + os.urandom(3_000_000)


@pytest.fixture
def small(fake, serve, library):
    """A toolkit whose cuBLAS is a real library, and mostly bytes that no linker reads."""
    files = {
        "include/cublas_v2.h": HEADER,
        "lib/libcublas.so.13": library,
        "lib/cmake/cublas.cmake": "# it",
    }
    fake.index = Index(serve()).release("13.0.2", extra={"cublas": files})
    fake.env.update(
        CUDA_CI_INDEX_URL=fake.index.url, CUDA_CI_COMPONENTS="cublas", CUDA_CI_LINK_ONLY="true"
    )
    fake.write({"main.cpp": CALLER})
    return fake


def forget_stub_roots(component):
    """Those in the shared store may have been given the real libraries since they were made."""
    for header in DATA.glob(f"store/v1/toolchains/*-stubs-*/include/{component}.h"):
        shutil.rmtree(header.parents[1])


def wheel_requests(ci):
    return [
        each.get("range")
        for each in ci.index.server.asked_for("cublas")
        if each["name"].endswith(".whl")
    ]


def test_a_lock_lets_set_up_fetch_only_the_headers_and_the_link_is_the_same(small):
    small("lock")
    small.index.server.requests.clear()
    setup = small("setup", "--json", "--locked").json
    ranges = [re.findall(r"\d+", each) for each in wheel_requests(small)]
    assert 0 < sum(int(last) - int(first) for first, last in ranges) < 1000
    assert (setup["link-only"], Path(setup["cuda-path"], "lib/cmake/cublas.cmake").read_text()) == (
        ["cublas"],
        "# it",
    )
    small.script(f"{LINK} -o stub; ./stub")
    small.script("./stub call", status=1).says("libcublas.so.13 is a stub of cuda-ci's link-only")
    assert (
        small.script(f"{LINK} -o whole; cmp stub whole; ./stub call", "--link-only=false").out
        == "the real one\n"
    )


def test_with_no_pin_or_no_ranges_the_whole_wheel_is_checked_and_the_fast_way_is_named(small):
    small("setup").says("run `cuda-ci lock --link-only`")
    assert wheel_requests(small)[-1] is None
    small("lock")
    small.index.server.hook = lambda request: request.serve(ranges=False)
    small("setup").says("ignores ranges")
    small.script(LINK)
    assert (
        max(path.stat().st_size for path in small.store.glob("v1/packages/cublas*/**/*")) < 200_000
    )


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_changed_byte_is_refused(small, is_pinned):
    small("lock", f"--link-only={is_pinned}")
    name = "/files/" + small.index.wheel_name("cublas")
    data = small.index.server.files[name]
    small.index.server.files[name] = data[:10] + b"\xff" + data[11:]
    small("setup", status=3).says("SHA-256")
    assert not list(small.store.glob("v1/*/cublas*"))


def test_a_pin_survives_an_editor_and_a_damaged_one_is_named(small):
    small("lock")
    lock = small.project / "cuda-ci.lock"
    text = lock.read_text()
    small("lock", "--link-only=false")
    assert lock.read_text() == text
    lock.write_bytes(re.sub(r"(\w{64}:) ", r"\1\n    ", text).replace("\n", "\r\n").encode())
    assert "are downloaded" not in small("setup", "--locked").err
    lock.write_text(re.sub(r"(\w{64}: .{40}).{8}", r"\1AAAAAAAA", text))
    small("setup", status=3).says("link-only pin")


def test_a_gpu_or_a_bundle_gets_the_real_libraries(small, tmp_path):
    driver = {"LD_LIBRARY_PATH": BUILD / "tests/driver"}
    assert small("setup", "--json", env=driver).json["link-only"] == []
    assert small("setup", "--json", "--gpu", "off", env=driver).json["link-only"] == ["cublas"]
    small("build", "--build-command", LINK, "--build-bundle", tmp_path / "b.tar")
    words = (
        "--gpu",
        "off",
        "--build-prebuilt",
        tmp_path / "b.tar",
        "--verify-tests",
        "[{run: './a.out call | grep real', gpus: 0}]",
    )
    assert small("verify", "--json", *words).check("tests")["verdict"] == "passed"


@pytest.mark.parametrize(
    "words",
    [
        ("--build-command", f"{LINK}; ./a.out call"),
        ("--build-command", LINK, "--verify-tests", "[{run: './a.out call', gpus: 0}]"),
    ],
)
def test_a_project_that_calls_a_library_starts_over_with_the_real_one(small, words):
    result = small("run", "--json", "--gpu", "off", *words).says("starts over")
    assert (result.json["verdict"], result.json["link-only"]) == ("passed", [])


def test_a_stub_ships_in_no_bundle_and_no_wheel(small, python, tmp_path):
    copying = f"{LINK}; cp $CUDA_PATH/lib/libcublas.so.13 ."
    small("build", "--build-command", copying, "--build-bundle", tmp_path / "b.tar").says(
        "starts over"
    )
    assert b"is a stub" not in (tmp_path / "b.tar").read_bytes()
    shell("rm", "-r", small.project / "libcublas.so.13", small.store)
    setup = """
        import os, setuptools
        home = os.environ["CUDA_HOME"]
        module = setuptools.Extension("m", ["main.cpp"], [home + "/include"], libraries=["cublas"], library_dirs=[home + "/lib"])
        setuptools.setup(name="m", version="1", ext_modules=[module])
    """
    small.write({"setup.py": setup})
    repair = f"LD_LIBRARY_PATH=$CUDA_PATH/lib PATH=$PATH:{PYTHON}/bin auditwheel repair $CUDA_CI_WHEELS/*.whl"
    built = small("build", "--json", "--python", python, "--build-after", repair).says(
        ".whl holds a link-only stub", "starts over"
    )
    with zipfile.ZipFile(*built.json["build"]["wheels"]) as wheel:
        (library,) = [wheel.read(name) for name in wheel.namelist() if "libcublas" in name]
    assert b"the real one" in library


def test_the_action_installs_and_resolves_only_in_its_second_step(step, fake, index):
    assert step("prepare", {"stages": "setup"}).outputs["cache-key"]
    assert (index.server.requests, list(fake.store.glob("v1/toolchains/*"))) == ([], [])


USES_ALL = """
    #include <cublasLt.h>
    #include <cublas_v2.h>
    #include <cudnn.h>
    #include <nccl.h>
    int use() { int v = 0; cublasGetProperty(MAJOR_VERSION, &v); ncclGetVersion(&v); return v + cudnnGetVersion() + cublasLtGetVersion(); }
"""


@pytest.mark.xdist_group("stub-roots")
def test_real_libraries_link_to_the_same_bytes_from_the_shipped_pins(real):
    project = """
        find_package(CUDAToolkit REQUIRED)
        set(CMAKE_SKIP_BUILD_RPATH ON)
        add_library(objects OBJECT k.cu uses.cpp)
        set_target_properties(objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
        target_link_libraries(objects CUDA::cublas CUDA::cublasLt -L${CUDAToolkit_LIBRARY_DIR} cudnn cudnn_graph cudnn_ops nccl)
        add_executable(program)
        add_library(library SHARED)
        target_link_libraries(program objects)
        target_link_libraries(library objects)
    """
    real.write({"CMakeLists.txt": cmake_project(project), "k.cu": KERNEL, "uses.cpp": USES_ALL})
    real.env.update(CUDA_CI_COMPONENTS="cublas,cudnn,nccl", CUDA_CI_GPU="off", CUDA_CI_JSON="true")
    forget_stub_roots("nccl")
    stubs = real("run", "--link-only")
    assert (stubs.json["link-only"], "are downloaded" in stubs.err) == (
        ["cublas", "cudnn", "nccl", "nvrtc"],
        False,
    )
    first = {path: Path(path).read_bytes() for path in stubs.json["build"]["binaries"]}
    shutil.rmtree(real.project / "build")
    assert (real("build").cache, len(first)) == ((2, 0, 0), 2)
    assert [path for path, data in first.items() if Path(path).read_bytes() != data] == []


@pytest.mark.slow
@pytest.mark.parametrize("release", ["12.9.1", "13.0.2"])
@pytest.mark.xdist_group("stub-roots")
def test_every_real_librarys_stub_has_its_symbols_and_loads(ci, serve, made_once, release):
    mirror = serve()
    publish_cuda_12(mirror, made_once)
    components = "libraries,cufile,cupti,nvfatbin,cudnn,nccl,cublasmp,nvshmem,cusparselt,cutensor"
    words = (
        "--cuda-version",
        release,
        "--source",
        "wheels",
        "--archives-url",
        mirror.url,
        "--components",
        components,
    )
    forget_stub_roots("cutensor")
    whole, stubs = (
        Path(ci("setup", "--json", *words, f"--link-only={each}").json["cuda-path"])
        for each in ("false", "true")
    )
    assert [path.relative_to(whole) for path in sorted(whole.rglob("*"))] == [
        path.relative_to(stubs) for path in sorted(stubs.rglob("*"))
    ]

    def interface(path):
        listing = shell("readelf", "--dyn-syms", "--wide", path)
        # readelf names this binding only in a file that declares GNU's ABI.
        listing = listing.replace("<OS specific>: 10", "UNIQUE")
        rows = [line.split() for line in listing.splitlines()[3:]]
        return [
            (
                row[7],
                row[4],
                row[3].replace("IFUNC", "FUNC"),
                row[6] == "UND",
                row[2] if row[3] == "OBJECT" else "",
            )
            for row in rows
            if len(row) > 7 and row[4] != "LOCAL"
        ]

    libraries = [path for path in stubs.glob("lib/*.so*") if not path.is_symlink()]
    assert len(libraries) > 40
    for stub in libraries:
        assert interface(stub) == interface(whole / "lib" / stub.name), stub.name
    load = "import ctypes, sys; [ctypes.CDLL(each) for each in sys.argv[1:]]"
    fronts = [
        stubs / f"lib/lib{name}.so"
        for name in (
            "cublas",
            "cudnn",
            "cudnn_adv",
            "nccl",
            "cusolver",
            "cufft",
            "nppif",
            "cutensor",
        )
    ]
    ci("exec", *words, "--link-only", "--", TOOLS / "main/bin/python", "-c", load, *fronts)


@pytest.mark.parametrize(
    "call", ["./a.out call", "env -i LD_LIBRARY_PATH=$$LD_LIBRARY_PATH setsid -w ./a.out call"]
)
def test_a_probe_whose_output_is_swallowed_is_run_again_with_the_real_library(small, step, call):
    rule = f"config.txt:\n\t{LINK.replace('$', '$$')}\n\t{call} >$@ 2>/dev/null || true\n"
    small.write({"Makefile": rule})
    result = step("run", {"stages": "build"}).says("starts over")
    assert (small.project / "config.txt").read_text() == "the real one\n"
    root = result.outputs["cuda-path"]
    assert (result.exported["CUDA_PATH"], "stubs" in root) == (root, False)


COPIES = {
    "a kept time": ("cp -Lp $LIBRARY copy", "cat copy"),
    "a tar file": ("tar czhf p.tar.gz $LIBRARY", "tar xzOf p.tar.gz"),
    "a self-extracting script": (
        "(echo '#!/bin/sh'; tar czhf - $LIBRARY) >p.run",
        "tail -n +2 p.run | tar xzO",
    ),
    "a nested archive": (
        "tar cjhf p.tbz $LIBRARY; python3 -m zipfile -c p.whl p.tbz; rm p.tbz",
        "python3 -m zipfile -e p.whl .; tar xjOf p.tbz",
    ),
    "a compressed file": ("xz -0 <$LIBRARY >p.xz", "xz -dc p.xz"),
    "a prefix": ("install -D $LIBRARY ../prefix/lib/libcublas.so.13", "cat ../prefix/lib/*"),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_of_a_stub_starts_the_run_over(small, library, kind):
    copy, read = COPIES[kind]
    small("build", "--build-command", f"LIBRARY=$CUDA_PATH/lib/libcublas.so.13; {copy}").says(
        "holds a link-only stub", "starts over"
    )
    assert shell("sh", "-ec", read, cwd=small.project, text=False) == library


def test_a_program_with_an_old_style_run_path_gets_the_real_library_once_that_is_there(small):
    small.script(f"{LINK} -Wl,--disable-new-dtags,-rpath,$CUDA_PATH/lib")
    small.script("./a.out call", status=1)
    assert small.script("./a.out call", "--link-only=false").out == "the real one\n"
    assert "damaged" not in small("doctor").err
