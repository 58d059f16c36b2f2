"""The example, from the real index to a verdict."""

import re
import signal
import time
from pathlib import Path

import pytest
from support.harness import CUDA, KERNEL, commit, copy_example, git, is_alive, shell, wait_until

CUDA_FILE = re.compile(r"cuda|cublas|cudnn|nccl|nvcc|nvvm|cicc|ptxas|fatbinary|nvlink|/crt/|/nv/")
USES_EVERY_LIBRARY = """
    #include <cublas_v2.h>
    #include <cuda.h>
    #include <cuda_fp16.h>
    #include <cudnn.h>
    #include <nccl.h>
    __global__ void halve(__half* p) { *p = __float2half(0.5F); }
    int main(int count, char**) {
      int version = 0;
      CUdeviceptr address;
      if (count > 9) cuInit(0), cuMemAlloc(&address, 1), cuCtxCreate(nullptr, nullptr, 0, 0);
      return cublasGetProperty(MAJOR_VERSION, &version) + ncclGetVersion(&version) + !cudnnGetVersion();
    }
"""


def test_the_example_is_built_from_the_store_alone_and_a_fresh_clone_hits(ci, tmp_path):
    head = commit(copy_example("cmake", ci.project))
    first = ci(
        "run",
        "--gpu",
        "optional",
        "--json",
        env={"LDFLAGS": "-Wl,--trace", "NVCC_APPEND_FLAGS": "-DSAME"},
    )
    assert (first.json["verdict"], first.json["scope"], first.json["commit"]) == (
        "not-verified",
        "gpu",
        head,
    )
    assert first.check("architectures")["verdict"] == "passed"
    assert first.cache == (0, 3, 0)

    root, build = first.json["cuda-path"], ci.project / "build/cuda-ci"
    plan = ci.script('"$CUDACXX" --dryrun -c src/saxpy.cu 2>&1').out
    records = [
        shell("ninja", "-C", build, "-t", "deps"),
        shell("ninja", "-C", build, "-t", "commands"),
        first.err,
        plan,
    ]
    paths = {
        Path(word).resolve() for word in re.findall(r"(?<![\w.$)])/[\w./+-]+", " ".join(records))
    }
    used = {
        path
        for path in paths
        if path.is_file() and CUDA_FILE.search(str(path)) and not path.is_relative_to(tmp_path)
    }
    assert {
        "nvcc",
        "cuda_runtime.h",
        "cublas_v2.h",
        "host_config.h",
        "libcublas.so.13",
        "libcudart.so.13",
    } <= {path.name for path in used}
    assert [path for path in used if not path.is_relative_to(ci.env["CUDA_CI_STORE"])] == []
    assert f"CICC_PATH={root}/" in plan
    assert f"{root}/lib64/libcublas.so.13" in ci.script("ldd build/cuda-ci/compare_with_cpu").out

    clone = tmp_path / "elsewhere/a clone"
    git(tmp_path, "clone", "-q", ci.project, clone)
    second = ci("run", "-C", clone, "--gpu", "off", "--json", env={"NVCC_APPEND_FLAGS": "-DSAME"})
    assert second.cache == (2, 1, 0)  # With -lineinfo, the kernel's object holds its path.
    assert (second.json["verdict"], second.json["scope"]) == ("passed", "build")
    second.says("Verdict: passed (build only)", "saved")


def test_without_a_gpu_run_exits_4_before_it_downloads_or_builds(fake, index):
    copy_example("cmake", fake.project)
    result = fake("run", "--json", status=4).says(
        "no NVIDIA driver", "--gpu optional", "Verdict: not-verified"
    )
    assert result.json["verdict"] == "not-verified"
    assert not (fake.project / "build").exists()
    assert not index.server.asked_for("nvcc-13.0.20-py3")


def test_every_library_links_with_no_driver_and_cmake_finds_them(real):
    real.write(
        {
            "main.cu": USES_EVERY_LIBRARY,
            "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.22)
            project(p CXX)
            find_package(CUDAToolkit REQUIRED)
            find_library(nccl nccl REQUIRED)
            message("found ${nccl} ${CUDA_cublas_LIBRARY} ${CUDA_cuda_driver_LIBRARY}")
        """,
        }
    )
    real.env["CUDA_CI_COMPONENTS"] = "cublas,cudnn,nccl"
    exported = real.environment()
    root = exported["CUDA_PATH"]
    trace = real.script(
        "nvcc main.cu -lcublas -lcudnn -lnccl -lcuda -Xlinker --trace; readelf -d a.out"
    ).out
    for library in ("libcublas.so", "libcudnn.so", "libnccl.so", "stubs/libcuda.so"):
        assert re.search(f"^{re.escape(root)}/.*/{library}$", trace, re.MULTILINE), trace
    assert "[libcuda.so.1]" in trace
    found = re.search("^found (.*)", real.script("cmake -B b").err, re.MULTILINE)[1].split()
    assert [path.startswith(root) for path in found] == [True] * 3
    for name in (
        "CUDA_HOME",
        "CUDA_ROOT",
        "CUDAToolkit_ROOT",
        "CMAKE_PREFIX_PATH",
        "CUDNN_PATH",
        "CUDNN_HOME",
        "NCCL_HOME",
    ):
        assert exported[name] == root
    assert exported["LD_LIBRARY_PATH"] == f"{root}/lib64"
    assert not {"LDFLAGS", "NVCC_APPEND_FLAGS"} & set(exported)
    assert exported["LIBRARY_PATH"] == f"{root}/lib64/stubs"
    assert not list(Path(root, "lib64/stubs").glob("*.so.1"))


def test_the_stub_has_every_function_that_cuda_h_declares(real, real_root):
    for flags in ("", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "-D__CUDA_API_VERSION_INTERNAL"):
        header = real.script(f"g++ -E {flags} $CUDA_PATH/include/cuda.h").out
        declared = set(re.findall(r"^\s*CUresult\s+(cu\w+)\s*\(", header, re.MULTILINE))
        assert len(declared) > 300
        assert (
            declared - set(shell("nm", "-D", real_root / "lib64/stubs/libcuda.so").split()) == set()
        )


def test_a_preset_is_followed_and_an_unknown_one_is_refused(ci):
    copy_example("cmake", ci.project)
    ci("build", "--build-preset", "debgu", status=2).says("debgu", "debug")
    built = ci("build", "--build-preset", "debug", "--arch", "80", "--json")
    assert built.json["build"]["dir"] == str(ci.project / "build/debug")
    assert (
        "CMAKE_BUILD_TYPE:STRING=Debug" in (ci.project / "build/debug/CMakeCache.txt").read_text()
    )
    assert (
        ci("verify", "--build-preset", "debug", "--arch", "80", "--gpu", "off", "--json").json[
            "verdict"
        ]
        == "passed"
    )


def test_no_earlier_result_of_a_cmake_build_outlives_its_cause(real):
    real.write(
        {
            "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.22)
            project(p CUDA)
            add_executable(app main.cu)
            target_include_directories(app PRIVATE first second)
        """,
            "main.cu": "#include <value.h>\n__global__ void k() {}\nint main() { return VALUE; }\n",
            "second/value.h": "#ifndef VALUE\n#define VALUE 2\n#endif\n",
        }
    )

    def value(*words, **options):
        built = real("build", *words, **options)
        return real.script("build/cuda-ci/app", status=None).status, built.err

    assert value()[0] == 2
    assert value(env={"NVCC_APPEND_FLAGS": "-DVALUE=3"})[0] == 3
    real.write({"first/value.h": "#define VALUE 4\n"})
    assert value(env={"NVCC_APPEND_FLAGS": "-DVALUE=3"})[0] == 4
    assert value("--components", "nvtx")[0] == 4
    real("verify", "--gpu", "off", status=2).says("another toolchain")

    real.write({"main.cu": "#include <cutensor.h>\n"})
    real("build", "--components", "nvtx", status=1).says(
        "cutensor.h: No such file", "add cutensor to `components`"
    )
    real("verify", "--components", "nvtx", "--gpu", "off", status=1).says("did not succeed")


@pytest.mark.parametrize(
    ("words", "config", "expected"),
    [
        (["--cuda-version", "13.0.77"], "", ["no CUDA 13.0.77", "13.0.2"]),
        (["--components", "cublass"], "", ["unknown component 'cublass'", "cublas"]),
        ([], "arch: 80\ncuda-verison: 13\n", ["cuda-ci.yml:2", "cuda-version"]),
        (["--cuda-verison", "13"], "", ["unknown flag", "--cuda-version"]),
        (["--cuda-version", "11.7"], "", ["older", "11.8"]),
    ],
)
@pytest.mark.parametrize("command", ["setup", "run"])
def test_a_mistake_is_refused_before_any_download(fake, index, command, words, config, expected):
    fake.write({"cuda-ci.yml": config, "Makefile": ""})
    fake(command, *words, status=2).says("error: ", "hint: ", *expected)
    assert not index.server.asked_for("/files/")


def test_exec_returns_the_status_and_passes_its_words_as_they_are(fake):
    assert fake("exec", "--", "printf", "%s|", "a b", "$HOME", "--json").out == "a b|$HOME|--json|"
    assert fake("exec", "printf", "%s", "--json").out == "--json"
    fake.script("exit 42", status=42)
    fake("exec", "--", "no-such-program", status=3).says("no-such-program")


def test_entering_the_environment_twice_changes_nothing_and_leaves_no_stale_choice(fake, index):
    once = fake.environment("--arch", "90")
    assert fake.environment("--arch", "90", env=once) == once
    index.release("13.1.0")
    other = fake("setup", "--json", "--cuda-version", "13.1", env=once).json["env"]
    assert not [name for name, value in other.items() if once["CUDA_PATH"] in value]
    assert other["TORCH_CUDA_ARCH_LIST"] != "9.0"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_even_a_stubborn_process_tree_within_7_seconds(fake, number):
    fake.write(
        {"stubborn": "#!/bin/bash\ntrap '' INT TERM\necho $$ >>pids\nwhile :; do sleep 1; done\n"}
    )
    process = fake.start(
        "build", "--build-command", "setsid ./stubborn & (./stubborn &); ./stubborn"
    )
    pids = fake.project / "pids"
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 3)
    started = time.monotonic()
    process.send_signal(number)
    process.communicate(timeout=7)
    assert process.returncode == 128 + number
    assert time.monotonic() - started < 7
    assert not any(map(is_alive, pids.read_text().split()))


def test_a_library_from_outside_the_toolchain_is_named(fake):
    fake.write({"f.c": "int f;"})
    link = "cc -shared f.c -o libcurand.so.10 && cc -shared f.c -o f.so -Wl,--no-as-needed -L. -l:libcurand.so.10"
    fake("build", "--build-command", link).says("libcurand.so.10 comes from outside", "add curand")


def test_a_project_that_overrides_arch_fails_and_120a_meets_120(ci):
    ci.write({"k.cu": KERNEL})
    ci.env.update(CUDA_CI_CUDA_VERSION=CUDA, CUDA_CI_GPU="off")
    ci("run", "--arch", "120", "--build-command", "nvcc -arch=sm_120a k.cu -o app")
    verify = ("verify", "--build-command", "true", "--arch")
    # The program also holds an empty link stub for nvcc's default, sm_75.
    ci(*verify, "75,120", status=1).says("app lacks sm_75")
    ci(*verify, "80-virtual", status=1).says("app lacks PTX 80")
    ci(*verify, "120f", status=1).says("app lacks sm_120f")
