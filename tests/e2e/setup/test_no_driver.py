"""Linking and starting programs that need the driver, on a machine without one."""

import pytest
from support.harness import cmake_project, shell

CALLS_DRIVER = (
    "#include <cuda.h>\nint main(int n, char** words) { return n > 1 ? 0 : cuInit(0); }\n"
)
LIBRARY = {
    "l.c": "#include <cuda.h>\nint start(void) { return cuInit(0); }\n",
    "m.c": "int start(void);\nint main(void) { return start(); }\n",
}
STUB_LIBRARY_ERROR = 34


@pytest.mark.parametrize("compiler", ["$CC", "/usr/bin/gcc", "clang", "nvcc"])
def test_any_compiler_links_the_driver_also_through_a_library(real, compiler):
    real.write(LIBRARY)
    script = f"""#!/bin/bash
        {compiler} -shared l.c -o libl.so -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcuda
        {compiler} m.c -o m -L. -ll
        LD_LIBRARY_PATH+=:. ./m || test $? = {STUB_LIBRARY_ERROR}
    """
    real("build", "--build-command", script)
    assert "libcuda.so.1" in shell("readelf", "-d", real.project / "libl.so")


def test_a_later_step_links_through_a_library_and_loads_no_stub(real):
    real.write(LIBRARY)
    real.script("$CC -shared l.c -o libl.so -I$CUDA_HOME/include -lcuda; $CC m.c -o m -L. -ll")
    assert "libcuda.so.1 => not found" in real.script("ldd libl.so").out


@pytest.mark.parametrize(
    "finding",
    [
        "find_package(CUDA REQUIRED)\nset(driver ${CUDA_CUDA_LIBRARY})",
        "find_package(CUDAToolkit REQUIRED)\nset(driver CUDA::cuda_driver)",
        "find_library(driver cuda REQUIRED)",
        "set(driver cuda)",
    ],
)
def test_cmake_finds_the_stub_starts_what_it_built_and_keeps_it_out_of_run_paths(real, finding):
    body = f"""{finding}
        add_executable(p p.c)
        target_include_directories(p PRIVATE $ENV{{CUDA_PATH}}/include)
        target_link_libraries(p ${{driver}})
        add_custom_command(TARGET p POST_BUILD COMMAND p --list)
    """
    real.write({"CMakeLists.txt": cmake_project(body, "C CXX"), "p.c": CALLS_DRIVER})
    assert real("run", "--gpu", "off", "--arch", "80", "--json").json["verdict"] == "passed"
    dynamic = shell("readelf", "-d", real.project / "build/cuda-ci/p")
    assert "libcuda.so.1" in dynamic
    assert "stubs" not in dynamic


def test_with_a_driver_neither_the_build_nor_a_test_loads_the_stub(gpu):
    gpu.write({"p.c": CALLS_DRIVER})
    loads_driver = "ldd p | grep tests/driver/libcuda.so.1 && ! env | grep DRIVER_STUBS"
    build = f"$CC p.c -o p -I$CUDA_HOME/include -lcuda && {loads_driver}"
    result = gpu(
        "run", "--json", "--build-command", build, "--verify-tests", f"{loads_driver} && $LAUNCH k"
    )
    assert result.json["verdict"] == "passed"


def test_a_run_path_to_the_stubs_is_named_and_still_loads_none(real):
    real.write({"p.c": CALLS_DRIVER})
    build = "$CC p.c -o p -I$CUDA_HOME/include -lcuda -Wl,-rpath,$CUDA_HOME/lib64/stubs"
    real("run", "--gpu", "off", "--build-command", build).says("names the driver's stubs")
    assert "libcuda.so.1 => not found" in real.script("ldd p").out
