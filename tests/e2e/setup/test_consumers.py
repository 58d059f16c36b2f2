"""One test for each row of docs/consumers.md. Each shows that the root's own files were used."""

import json
from pathlib import Path

import pytest
from support.harness import CUDA, KERNEL, PYTHON, TOOLS, cmake_project, shell

HOST_PROGRAM = "#include <cuda_runtime_api.h>\nint main(void) { return cudaDeviceReset(); }\n"


@pytest.fixture
def root(real):
    return Path(real("setup", "--json").json["cuda-path"])


@pytest.mark.parametrize(
    ("module", "variables"),
    [
        ("CUDAToolkit", "${CUDAToolkit_INCLUDE_DIRS};${CUDA_cudart_LIBRARY};${CUDA_cupti_LIBRARY}"),
        ("CUDA", "${CUDA_INCLUDE_DIRS};${CUDA_CUDART_LIBRARY};${CUDA_cupti_LIBRARY}"),
    ],
)
def test_cmakes_modules(real, module, variables):
    body = f'find_package({module} 13.0 REQUIRED)\nfile(WRITE found "{variables}")'
    real.write({"CMakeLists.txt": cmake_project(body, "C CXX")})
    root = real("build", "--json", "--components", "cupti").json["cuda-path"]
    assert all(path.startswith(root) for path in (real.project / "found").read_text().split(";"))
    assert Path(root, "extras/CUPTI/include/cupti.h").is_file()
    assert Path(root, "extras/CUPTI/lib64/libcupti.so").is_file()


def test_meson(real, root):
    real.env["PATH"] += f":{TOOLS}/main/bin"
    build = "project('p', 'c')\nexecutable('p', 'p.c', dependencies: dependency('cuda', modules: ['cudart', 'cuda']))\n"
    real.write({"meson.build": build, "p.c": HOST_PROGRAM})
    real("build")
    assert str(root) in shell("ninja", "-C", real.project / "build/cuda-ci", "-t", "deps")
    assert "stubs" not in shell("readelf", "-d", real.project / "build/cuda-ci/p")


def test_autoconf_and_pkg_config(real, root):
    configure = """
        AC_INIT([p], [1])
        AC_PROG_CC
        AC_CHECK_LIB([cuda], [cuInit], [], [AC_MSG_ERROR([no driver])])
        AC_PATH_PROG([COMPILER], [nvcc])
    """
    real.write({"configure.ac": configure, "p.c": HOST_PROGRAM})
    assert str(root / "bin/nvcc") in real.script("autoconf; ./configure").out
    used = real.script("cc -H -Wl,--trace p.c $(pkg-config --cflags --libs cudart-13.0 cuda-13.0)")
    files = [line.split()[-1] for line in (used.out + used.err).splitlines() if "cuda" in line]
    assert len(files) > 2
    assert all(root in Path(file).resolve().parents for file in files)


def test_version_json(root):
    versions = json.loads((root / "version.json").read_text())
    assert (versions["cuda"]["version"], versions["cuda_nvcc"]["version"]) == (CUDA, "13.0.88")


def test_go(real, root):
    program = """
        package main
        // #cgo pkg-config: cudart
        // #cgo LDFLAGS: -lcuda
        // #include <cuda.h>
        import "C"
        func main() { println(C.cuInit(0)) }
    """
    real.write({"main.go": program})
    real("build", "--build-command", "go build -x main.go && ./main").says(root, "\n34\n")


def test_rust(real):
    program = '#[link(name = "cuda")] extern "C" { fn cuInit(f: u32) -> i32; }\nfn main() { println!("{}", unsafe { cuInit(0) }); }\n'
    real.write({"main.rs": program})
    # The crates take this variable for the root, and look for these files in it.
    layout = (
        "test -f $CUDA_LIBRARY_PATH/include/cuda.h -a -f $CUDA_LIBRARY_PATH/lib64/stubs/libcuda.so"
    )
    real("build", "--build-command", f"{layout} && rustc main.rs && ./main").says("\n34\n")


def test_clang(real):
    real.write({"k.cu": KERNEL, "CMakeLists.txt": cmake_project("add_executable(p k.cu)", "CUDA")})
    real.env["CUDACXX"] = TOOLS / "main/bin/clang++-22"
    real.use_program(TOOLS / "cmake/bin/cmake")
    result = real("run", "--json", "--gpu", "off", "--arch", "80", "--components", "curand")
    result.says("CUDA compiler identification is Clang")
    assert result.check("architectures")["verdict"] == "passed"
    headers = shell("ninja", "-C", real.project / "build/cuda-ci", "-t", "deps")
    assert result.json["cuda-path"] + "/include/cuda.h" in headers


def test_pytorch(real, root):
    question = "from torch.utils import cpp_extension as e; print(e.include_paths('cuda')[-1], e.library_paths('cuda')[-1])"
    answer = real("exec", "--", PYTHON / "bin/python", "-c", question).out
    assert answer.split() == [str(root / "include"), str(root / "lib64")]


def test_cuda_python(real, root):
    question = "import cuda.pathfinder as p; print(p.find_nvidia_header_directory('nvcc'), p.find_bitcode_lib('device'), p.load_nvidia_dynamic_lib('nvvm').abs_path)"
    answer = real("exec", "--", PYTHON / "bin/python", "-c", question).out.split()
    assert [root in Path(path).parents for path in answer] == [True] * 3


def test_jax(real, root):
    question = "import jax._src.lib as lib; print(lib.cuda_path)"
    assert real("exec", "--", PYTHON / "bin/python", "-c", question).out.strip() == str(root)


@pytest.mark.parametrize(
    ("package", "question"),
    [
        (
            "numba-cuda==0.30.4",
            "from numba import cuda; from numba.cuda.cuda_paths import get_cuda_paths as paths; assert '.entry' in cuda.compile_ptx(lambda: None, (), cc=(8, 0), device=False, abi='numba')[0]; print(paths()['nvvm'].info, paths()['libdevice'].info)",
        ),
        (
            "cupy-cuda13x==14.2.0",
            "import cupy.cuda as c; print(c.get_cuda_path(), c.get_nvcc_path())",
        ),
    ],
    ids=["numba", "cupy"],
)
def test_run_time_compilers(real, tmp_path, package, question):
    python = tmp_path / "venv/bin/python"
    shell(PYTHON / "bin/python", "-m", "venv", "--without-pip", tmp_path / "venv")
    shell(TOOLS / "main/bin/uv", "pip", "install", "--python", python, package, "numpy<2.4")
    real.env["CUDA_CI_COMPONENTS"] = "nvrtc"
    root = real("setup", "--json").json["cuda-path"]
    answer = real("exec", "--", python, "-c", question).out.split()
    assert [path.startswith(root) for path in answer] == [True, True]
