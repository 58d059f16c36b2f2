"""Python packages as their authors keep them: requirements, environments, and PyTorch's own CUDA."""

import json
import zipfile
from pathlib import Path

import pytest
from support.harness import PYTHON, TOOLS, cmake_project, link_tree, shell, write
from support.samples import SCIKIT, TORCH_EXTENSION

SETUPTOOLS = '[project]\nname = "sample"\nversion = "1"\n[tool.setuptools]\npy-modules = []\n'


def installed(environment, name):
    return bool(list(environment.glob(f"lib/*/site-packages/{name}-*.dist-info")))


def publish_wheel(folder, name, version):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = '{version}'")
        info = f"{name}-{version}.dist-info"
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.xdist_group("python-headers")
def test_init_and_run_build_a_pytorch_extension_with_its_own_wheels_from_any_environment(
    ci, tmp_path
):
    results = []
    for place in ("one", "another"):
        ci.project = write(tmp_path / place, TORCH_EXTENSION)
        link_tree(PYTHON, ci.project / ".venv")
        ci("init", "--arch", "100f")
        results.append(ci("run", "--json").says("PyTorch does not accept all of 100f"))
        root = Path(results[-1].json["cuda-path"])
        assert ci.project / ".venv" in (root / "include/cusparse.h").resolve().parents
        assert ci.project not in (root / "include/cccl/nv/target").resolve().parents
        assert results[-1].check("architectures")["verdict"] == "passed"
        assert installed(ci.project / ".venv", "ext")
    assert [result.cache for result in results] == [(0, 1, 0), (1, 0, 0)]


def test_the_lock_pins_pytorchs_versions_and_an_older_pin_stands(ci, python):
    ci.write({**TORCH_EXTENSION, "cuda-ci.yml": f"python: {python}\ncomponents: nccl\n"})
    nccl = next(PYTHON.glob("lib/*/site-packages/nvidia_nccl*.dist-info")).stem.split("-")[1]
    ci("lock")
    lock = ci.project / "cuda-ci.lock"
    assert f"nccl_cu13-{nccl}-" in lock.read_text()
    assert ci("setup", "--json", "--locked").json["source"] == "python"

    # As a lock that was written without a look at PyTorch.
    ci("lock", "--build-command", "true", "--components", "nccl", "--cuda-version", "13.0.2")
    pinned = ci("setup", "--json", "--locked", "--cuda-version", "13.0.2").json["components"][
        "nccl"
    ]
    assert f"nccl_cu13-{pinned}-" in lock.read_text()


def test_requirements_are_installed_and_doctor_names_what_is_lacking(fake, python, tmp_path):
    publish_wheel(tmp_path / "wheels", "helper", "2")
    requires = ["setuptools", "helper>=2", "torch<1", "absent; python_version < '3'"]
    fake.write(
        {
            "pyproject.toml": f"{SETUPTOOLS}[build-system]\nrequires = {json.dumps(requires)}\n",
            "setup.py": "import helper, setuptools\nsetuptools.setup()\n",
        }
    )
    fake.env.update(VIRTUAL_ENV=python, PIP_FIND_LINKS=tmp_path / "wheels")
    assert f"{python}/bin/python" in (report := fake("doctor").out)
    assert "lacks helper>=2, torch<1\n" in report
    fake("build").says("asks for torch<1, and is built with the installed")
    assert installed(python, "helper")
    assert "helper>=2" not in fake("build").err


def test_a_requirement_that_cannot_be_had_and_a_broken_pyproject_are_named(fake, python):
    fake.env["VIRTUAL_ENV"] = python
    fake.write({"pyproject.toml": '[build-system]\nrequires = ["nowhere"]\n'})
    fake("build", status=3).says("installing the build's requirements failed", "nowhere")
    fake.write({"pyproject.toml": "[build-system]\nrequires = nowhere\n"})
    fake("build", status=2).says("pyproject.toml:2")


def test_uv_lock_decides_the_versions_in_the_projects_own_environment(real, tmp_path):
    publish_wheel(tmp_path / "wheels", "helper", "1")
    project = SETUPTOOLS.replace(
        "[tool", 'requires-python = ">=3.9"\ndependencies = ["helper"]\n[tool'
    )
    real.write(
        {
            "pyproject.toml": f'{project}[tool.uv]\nfind-links = ["{tmp_path}/wheels"]\n',
            "setup.py": "import helper, setuptools\nassert helper.VERSION == '1'\nsetuptools.setup()\n",
        }
    )
    real.use_program(TOOLS / "main/bin/uv")
    shell("uv", "lock", "--no-index", **real.options({}))
    publish_wheel(tmp_path / "wheels", "helper", "2")
    real("build")
    assert installed(real.project / ".venv", "sample")


def test_the_systems_python_is_never_installed_into(real):
    if not list(Path("/usr/lib").glob("python3*/EXTERNALLY-MANAGED")):
        pytest.skip("this distribution lets pip install into its Python")
    real.write({"pyproject.toml": SETUPTOOLS})
    real("build").says("belongs to the system")
    assert installed(real.project / ".venv", "sample")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_definitions_and_architectures_reach_scikit_build_core(fake, python, installer):
    body = 'file(WRITE seen "${A} ${B} ${CMAKE_BUILD_TYPE} ${CMAKE_CUDA_ARCHITECTURES}")'
    fake.write({"pyproject.toml": SCIKIT, "CMakeLists.txt": cmake_project(body, "NONE")})
    fake.use_program(TOOLS / "main/bin/uv")
    arguments = "'-DA=x y;z' -D B:BOOL=ON -DCMAKE_BUILD_TYPE=Debug -DTYPO=1"
    words = ("--python", python, "--build-installer", installer, "--arch", "80,90")
    fake("build", *words, "--build-args", arguments).says("build.args defines TYPO")
    assert (fake.project / "seen").read_text() == "x y;z ON Debug 80;90"


def test_a_wheels_run_path_into_the_store_is_named(fake, python):
    fake.write(
        {
            "m.c": "int m;",
            "setup.py": "import os, setuptools as s\ns.setup(name='m', ext_modules=[s.Extension('m', ['m.c'], runtime_library_dirs=[os.environ['CUDA_HOME'] + '/lib64'])])\n",
        }
    )
    fake("run", "--python", python, "--gpu", "optional", status=1).says("run path")


def test_a_python_that_depends_on_the_folder_is_asked_in_the_project(fake, python, tmp_path):
    # As pyenv's shims read .python-version.
    shim = '#!/bin/sh\nexec "$(cat .python-version)" "$@"\n'
    fake.use_program(write(tmp_path / "shims", {"python3": shim}) / "python3")
    fake.write({"pyproject.toml": SETUPTOOLS, ".python-version": f"{python}/bin/python"})
    fake("build")
    assert installed(python, "sample")
