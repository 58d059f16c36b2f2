"""Small projects as people write them, with tests that need no GPU and programs without kernels."""

import pytest
from support.harness import KERNEL, PYTHON, cmake_project

HOST_ONLY = {
    "CMakeLists.txt": cmake_project(
        "find_package(CUDAToolkit REQUIRED)\nadd_executable(p p.cpp)\ntarget_link_libraries(p CUDA::${RUNTIME})",
        "CXX",
    ),
    "p.cpp": "#include <cuda_runtime_api.h>\nint main() { int n; return cudaGetDeviceCount(&n); }\n",
}
ON_CPU = "sh -c 'test -e ready -a ! -e broken'"
SUITES = {
    "commands": {
        "ready": "",
        "cuda-ci.yml": f'build: {{command: "true"}}\nverify:\n  tests: [{{run: "{ON_CPU}", gpus: 0}}, "false", "exit 1"]\n',
    },
    "ctest": {
        "CMakeLists.txt": cmake_project(
            """
            enable_testing()
            add_test(NAME prepare COMMAND touch ready)
            add_test(NAME on_cpu COMMAND sh -c "test -e ready -a ! -e ${CMAKE_SOURCE_DIR}/broken")
            set_tests_properties(prepare PROPERTIES FIXTURES_SETUP files)
            set_tests_properties(on_cpu PROPERTIES LABELS gpus=0 FIXTURES_REQUIRED files)
            add_test(NAME one COMMAND false)
            add_test(NAME two COMMAND false)
            """,
            "NONE",
        )
    },
    "pytest": {
        "cuda-ci.yml": f'python: {PYTHON}\nbuild: {{command: "true"}}\nverify: {{tests: pytest}}\n',
        "test_imports_only_with_a_gpu.py": "raise RuntimeError",
        "test_all.py": """
            import os, pytest
            @pytest.mark.gpus(0)
            def test_on_cpu(): assert not os.path.exists("broken")
            def test_one(): assert False
            @pytest.mark.gpus(2)
            def test_two(): assert False
        """,
    },
}


@pytest.mark.parametrize("suite", SUITES)
def test_tests_that_ask_for_no_gpu_run_without_one_and_the_others_are_counted(fake, suite):
    fake.write(SUITES[suite])
    for mode, verdict in {"off": "passed", "optional": "not-verified"}.items():
        result = fake("run", "--json", "--build-jit", "true", "--gpu", mode)
        assert (result.check("tests")["verdict"], result.json["tests-not-run"]) == (verdict, 2)
        assert {test["status"] for test in result.tests().values()} == {"passed"}
    fake.write({"broken": ""})
    for mode in ("off", "optional"):
        fake("run", "--build-jit", "--gpu", mode, status=1).says("1 failed")


def test_with_gpu_off_tests_that_did_not_run_are_counted_and_never_passed(fake):
    words = ("--build-command", "true", "--build-jit", "--verify-tests", "[a, b, c]")
    result = fake("run", "--json", "--gpu", "off", *words, status=1).says("Tests not run: 3")
    assert result.check("tests")["verdict"] == "not-verified"


@pytest.mark.parametrize("runtime", ["cudart", "cudart_static"])
def test_a_program_that_only_calls_cuda_passes_unless_its_kernels_were_left_out(real, runtime):
    real.write(HOST_ONLY)
    words = (
        "run",
        "--json",
        "--gpu",
        "off",
        "--arch",
        "80",
        "--build-args",
        f"-DRUNTIME={runtime}",
    )
    assert real(*words).json["verdict"] == "passed"
    real.write({"src/k.cu": KERNEL})
    assert "build.jit" not in real(*words, status=1).says("src/k.cu defines one").err


@pytest.mark.parametrize(
    ("command", "compiles"),
    [
        ("nvcc k.cu n.cpp -o k -lcuda", 2),
        ("nvcc -rdc=true -x cu k.cu n.cpp && mv a.out k", 2),
        ("nvcc -c k.cu n.cpp && nvcc k.o n.o -o k", 2),
        ("/usr/bin/g++ -c n.cpp && nvcc n.o -O2 k.cu -o k", 1),
    ],
)
def test_a_call_that_compiles_several_files_or_links_is_cached_by_file(real, command, compiles):
    main = '#include "n.h"\n__global__ void k() {}\nint n();\nint main() { return n() + N; }\n'
    real.write({"k.cu": main, "n.cpp": "int n() { return 1; }", "n.h": "#define N 2"})

    def build():
        cache = real("build", "--json", "--build-command", f"rm -f k *.o; {command}").cache
        return cache, real("exec", "./k", status=None).status

    assert build() == ((0, compiles, 0), 3)
    assert build() == ((compiles, 0, 0), 3)
    real.write({"n.h": "#define N 4"})
    assert build() == ((compiles - 1, 1, 0), 5)


def test_a_call_that_also_links_fails_as_nvcc_would(real):
    for text, message in {
        "int main() { x; }": "k.cu(1): error",
        "int f(); int main() { f(); }": "undefined reference",
    }.items():
        real.write({"k.cu": text})
        error = real("build", "--json", "--build-command", "nvcc k.cu -o k", status=1).json["error"]
        assert message in error["message"]
        assert not (real.project / "k").exists()


def test_loose_objects_are_inspected_and_linked_ones_are_not_counted_twice(real):
    real.write({"k.cu": KERNEL, "loose.cu": "__global__ void loose() {}"})
    build = "nvcc -arch=sm_80 -c k.cu && nvcc -arch=sm_80 k.o -o k && nvcc -arch=sm_90 -c loose.cu"
    result = real(
        "run", "--json", "--gpu", "off", "--arch", "80", "--build-command", build, status=1
    )
    assert result.check("architectures")["summary"] == "loose.o lacks sm_80"
    assert [path.rpartition("/")[2] for path in result.json["build"]["binaries"]] == [
        "k",
        "loose.o",
    ]
    result.says("beyond `arch`, the build holds sm_90")


def test_a_name_of_any_length_is_demangled(real):
    name = "A" + "b" * 40000
    source = f"struct {name} {{}};\ntemplate <class T> __global__ void gemm() {{}}\ntemplate __global__ void gemm<{name}>();\n"
    real.write({"k.cu": source})
    words = (
        "--build-command",
        "nvcc -c k.cu",
        "--verify-budgets",
        '[{kernel: "gemm<*", spills: 0}]',
    )
    assert (
        real("run", "--json", "--gpu", "off", *words).json["kernels"][0]["name"] == f"gemm<{name}>"
    )


@pytest.mark.parametrize(
    ("use", "hits"), [("0", 1), ("sizeof SOURCE_DIR", 0), ("puts(JOIN(SOURCE_, DIR))", 0)]
)
def test_the_checkouts_path_in_a_generated_header_counts_only_if_it_is_used(fake, use, hits):
    source = f'#include <stdio.h>\n#include "config.h"\n#define JOIN(a, b) a##b\nint f(void) {{ return N + {use}; }}\n'

    def build(place, number):
        fake.project = fake.project.parent / place
        fake.write(
            {
                "a.c": source,
                "config.h": f'#define SOURCE_DIR "{fake.project}"\n#define N {number}\n',
            }
        )
        return fake("build", "--json", "--build-command", "$CC -c a.c").cache[0]

    assert [build("one", 1), build("another", 1), build("another", 2)] == [0, hits, 0]
