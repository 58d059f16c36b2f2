"""CMake's trial compiles hit the cache, and CMake learns from them what it would without it."""

import re
import shutil

import pytest
from support.harness import TOOLS, link_tree, write

CMAKES = {"debian": "/usr/bin/cmake", "conda-forge": TOOLS / "cmake/bin/cmake"}
PROJECT = """
    cmake_minimum_required(VERSION 3.22)
    project(p CUDA)
    include(CheckSourceCompiles)
    if(CHECK)
      set(CMAKE_REQUIRED_INCLUDES ${PROJECT_SOURCE_DIR})
      check_source_compiles(CUDA "#include <feature.h>\\nint main() { return feature; }" HAS_FEATURE)
    endif()
"""


class Configurer:
    """Configures fresh checkouts with a toolkit that counts its device compiles."""

    def __init__(self, ci, root, folder):
        self.ci, self.folder, self.compiles = ci, folder, folder / "device-compiles"
        ci.env.update(CUDA_CI_SOURCE="system", CUDA_CI_CUDA_VERSION="13")
        self.use_toolkit(root, "toolkit")

    def use_toolkit(self, root, name):
        toolkit = link_tree(root, self.folder / name)
        (toolkit / "nvvm/bin/cicc").unlink()
        script = f'#!/bin/sh\necho >>{self.compiles}\nexec {root}/nvvm/bin/cicc "$@"\n'
        write(toolkit, {"nvvm/bin/cicc": script})
        self.ci.env["CUDA_HOME"] = toolkit

    def configure(self, name, *words, header="", **options):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        project = write(self.folder / name, {"CMakeLists.txt": PROJECT, "feature.h": header})
        self.compiles.write_text("")
        result = self.ci("build", "-C", project, "--arch", "80", "--json", *words, **options)
        result.device_compiles = len(self.compiles.read_text())
        files = (project / "build/cuda-ci").glob("CMakeFiles/*/CMakeCUDACompiler.cmake")
        result.learned = re.sub(r"launchers/\w+", "", "".join(file.read_text() for file in files))
        return result


@pytest.fixture
def configurer(ci, real_root, tmp_path):
    return Configurer(ci, real_root, tmp_path)


@pytest.mark.parametrize("cmake", CMAKES)
def test_a_fresh_checkout_configures_from_the_cache_and_learns_the_same(
    configurer, real_root, cmake
):
    configurer.ci.use_program(CMAKES[cmake])
    cold = configurer.configure("one")
    configurer.use_toolkit(real_root, "moved")
    warm = configurer.configure("two/deeper")
    uncached = configurer.configure("two/deeper", "--cache-enabled=false")
    assert [run.device_compiles for run in (cold, warm, uncached)] == [2, 0, 2]
    assert 'CMAKE_CUDA_COMPILER_ID "NVIDIA"' in uncached.learned
    assert warm.learned == uncached.learned == cold.learned.replace("/toolkit", "/moved")
    assert cold.cache == warm.cache == (0, 0, 0)


def test_a_projects_own_check_follows_the_header_that_it_tries(configurer):
    for header, verdict, device_compiles in (
        ("int feature;", "Success", 3),
        ("int feature;", "Success", 0),
        ("extern int feature;", "Failed", 1),
        ("extern int feature;", "Failed", 0),
        ("#error", "Failed", 0),
    ):
        result = configurer.configure("one", "--build-args=-DCHECK=ON", header=header)
        result.says(f"HAS_FEATURE - {verdict}")
        assert result.device_compiles == device_compiles


def test_an_nvcc_that_cannot_link_fails_cmakes_identification_though_the_object_is_cached(
    configurer,
):
    configurer.configure("one")
    failed = configurer.configure("one", env={"NVCC_APPEND_FLAGS": "-lno_such_library"}, status=1)
    failed.says("CMakeCUDACompilerId.cu", "cannot find -lno_such_library")
