"""Versions, components and the lock file, against a small index."""

import platform

import pytest
import yaml
from support.fakes import (
    MACHINE,
    WHEELS,
    Index,
    component_files,
    nccl_files,
    publish_files_as_archives,
)
from support.harness import write

OTHER_MACHINE = "aarch64" if platform.machine() == "x86_64" else "x86_64"


def resolved(ci, *words, **options):
    return ci("setup", "--json", *words, **options).json


@pytest.mark.parametrize("form", ["json", "html"])
def test_versions_are_ordered_as_numbers_and_yanked_ones_need_a_pin(fake, serve, form):
    index = Index(serve(), form)
    for release in ("13.0.2", "13.9.1", "13.10.0", "14.0.0"):
        index.release(release)
    index.release("13.0.3.0", "13.0.30").release("13.11.0", yanked=True).release(
        "14.1.0rc1", "14.1.0"
    )
    fake.env["CUDA_CI_INDEX_URL"] = index.url
    expected = {
        "13": "13.10.0",
        "13.0": "13.0.3",
        "13.0.2": "13.0.2",
        "13.0.3": "13.0.3",
        "13.10": "13.10.0",
        "LATEST": "14.0.0",
        "13.11.0": "13.11.0",
    }
    assert {
        asked: resolved(fake, "--cuda-version", asked)["cuda-version"] for asked in expected
    } == expected


def test_the_compilers_parts_stay_in_one_release(fake, index):
    index.release("13.3.0")
    assert set(resolved(fake, "--cuda-version", "13.0.2")["components"].items()) == {
        (name, "13.0.20") for name in ("nvcc", "nvvm", "crt", "cudart", "cccl")
    }


def test_metadata_files_are_used_where_the_index_has_them(fake, index):
    index.release("13.1.0", **{"core-metadata": True})
    resolved(fake, "--cuda-version", "13.1")
    assert [request["name"][-9:] for request in index.server.asked_for("cuda_toolkit")] == [
        ".metadata"
    ]


def test_a_placeholder_is_never_taken_and_an_empty_wheel_is_found_out(fake, index):
    index.add("nvidia-nccl-cu13", "0.0.0a0", {"include/placeholder": "x"})
    index.add("nvidia-nccl", "9.9.9", nccl_files("9.9.9"))
    fake("setup", "--components", "nccl", status=3).says("no nccl")
    index.add("nvidia-nccl-cu13", "2.30.1", {"include/other.h": "x"})
    fake("setup", "--components", "nccl", status=3).says("does not hold include/nccl.h")


def test_constraints_and_needs_choose_the_versions(fake, index):
    for version in ("2.28.9", "2.29.3", "2.31.0"):
        index.add("nvidia-nccl-cu13", version, nccl_files(version))
    index.add(
        "nvidia-cublasmp-cu13", "0.8.0", {"include/cublasmp.h": "x"}, ["nvidia-nccl-cu13<2.31"]
    )
    index.add("nvidia-cublasmp-cu13", "0.9.0", {"include/cublasmp.h": "x"}, ["nvidia-cublas>=99"])
    assert resolved(fake, "--components", "nccl")["components"]["nccl"] == "2.31.0"
    assert resolved(fake, "--components", "NCCL >= 2.28, <2.29")["components"]["nccl"] == "2.28.9"
    chosen = resolved(fake, "--components", "cublasmp")["components"]
    assert (chosen["cublasmp"], chosen["nccl"], chosen["cublas"]) == ("0.8.0", "2.29.3", "13.0.20")
    fake("setup", "--components", "cublasmp,nccl<2.29", status=2).says("nccl", ">=2.29")
    fake("setup", "--components", "nccl>=3", status=2).says("2.31.0")
    assert "cublas" in resolved(fake, "--components", "all")["components"]


def test_all_leaves_opencl_out_on_arm_though_the_release_names_it(fake, index):
    index.release("13.1.0")
    index.add("nvidia-cuda-opencl", "13.1.00", {"lib/libOpenCL.so.1": "x"}, machines=["x86_64"])
    wheels = [*WHEELS.values(), "nvidia-cuda-opencl"]
    pins = [f'{each}==13.1.00.*; sys_platform == "linux" and extra == "all"' for each in wheels]
    index.add("cuda-toolkit", "13.1.1", requires=pins)
    fake("lock", "13.1", "--components", "all")
    (locked,) = yaml.safe_load((fake.project / "cuda-ci.lock").read_text())["toolchains"]
    assert ["opencl" in str(locked[f"linux-{each}"]) for each in ("x86_64", "aarch64")] == [
        True,
        False,
    ]


def test_a_folder_of_wheels_is_an_index(fake, index, tmp_path):
    folder = tmp_path / "my wheels"
    folder.mkdir()
    for name, data in index.server.files.items():
        if name.endswith(".whl"):
            (folder / name.removeprefix("/files/")).write_bytes(data)
    assert resolved(fake, "--index-url", folder, "--offline")["cuda-version"] == "13.0.2"
    assert not index.server.requests


def test_the_index_comes_from_pips_and_uvs_settings(fake, index):
    del fake.env["CUDA_CI_INDEX_URL"]
    fake.env["PIP_INDEX_URL"] = None
    write(
        fake.env["HOME"],
        {".config/pip/pip.conf": f"[global]\nindex-url = {index.server.url}/from-file\n"},
    )
    fake("setup", status=3).says("/from-file")
    for variable in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
        assert resolved(fake, env={variable: index.url})["source"] == "wheels"


def test_the_default_version_suits_the_driver_and_the_host_compiler(fake, index, gpu, tmp_path):
    gpu.env.update(CUDA_CI_SOURCE=None, CUDA_CI_CUDA_VERSION=None)
    index.release("13.2.0").release("13.4.1")
    assert resolved(fake, env={"STAND_IN_DRIVER": 13020})["cuda-version"] == "13.2.0"
    assert resolved(fake, env={"STAND_IN_DRIVER": 14000})["cuda-version"] == "13.4.1"
    write(tmp_path, {"g++": "#!/bin/sh\necho 'g++ (GCC) 16.1.0'\n"})
    fake(
        "setup", "--host-compiler", tmp_path / "g++", env={"STAND_IN_DRIVER": 13020}, status=3
    ).says("no CUDA release suits")


def test_a_lock_is_stable_has_no_address_and_stops_all_resolving(fake, index, serve, tmp_path):
    index.release("13.1.0")
    fake("setup", "--locked", status=2).says("has no cuda-ci.lock", "cuda-ci lock")
    fake("lock", "13.1", "13.0").says("cuobjdump is left out")
    text = (fake.project / "cuda-ci.lock").read_text()
    lock = yaml.safe_load(text)
    assert (lock["lock-version"], [entry["cuda-version"] for entry in lock["toolchains"]]) == (
        1,
        ["13.0", "13.1"],
    )
    assert {"linux-x86_64", "linux-aarch64"} <= set(lock["toolchains"][0])
    assert "://" not in text
    fake("lock", "--cuda-version", "13.0")
    assert (fake.project / "cuda-ci.lock").read_text() == text

    mirror = Index(serve()).release("13.0.2").release("13.0.9")
    words = ("--locked", "--cuda-version", "13.0", "--index-url", mirror.url)
    assert resolved(fake, *words)["cuda-version"] == "13.0.2"
    assert not mirror.server.asked_for("cuda-toolkit")
    fake("setup", *words, "--components", "cublas", status=2).says("outdated")
    fake("setup", "--locked", status=2).says("several CUDA versions")

    (fake.project / "cuda-ci.lock").write_bytes(
        b"\xef\xbb\xbf" + text.replace("\n", "\r\n").replace('"13.0"', "13.0").encode()
    )
    assert resolved(fake, *words, "--store", tmp_path / "other")["cuda-version"] == "13.0.2"
    fake.write({"cuda-ci.lock": text.replace("sha256: ", "sha256: z", 1)})
    fake("setup", *words, status=2).says("cuda-ci.lock:", "not a SHA-256")
    fake.write({"cuda-ci.lock": "lock-version: 2\n"})
    fake("setup", *words, status=2).says("upgrade cuda-ci")


def test_a_platform_that_the_index_lacks_is_left_out_of_the_lock(fake, index):
    index.add("nvidia-nccl-cu13", "2.30.1", nccl_files("2.30.1"), machines=[MACHINE])
    fake("lock", "--components", "nccl").says(f"linux-{OTHER_MACHINE} is left out", "nccl")
    lock = yaml.safe_load((fake.project / "cuda-ci.lock").read_text())
    assert OTHER_MACHINE not in str(lock["toolchains"])


@pytest.mark.parametrize("cccl_key", ["cuda_cccl", "cccl"])
def test_archive_manifests_may_rename_a_key_and_lack_a_platform(fake, index, cccl_key):
    keys = {
        "nvcc": "cuda_nvcc",
        "nvvm": "libnvvm",
        "crt": "cuda_crt",
        "cudart": "cuda_cudart",
        "cccl": cccl_key,
    }
    files = component_files("13.3.0")
    publish_files_as_archives(
        index.server, "13.3.0", {key: files[name] for name, key in keys.items()}
    )
    fake.env.update(CUDA_CI_SOURCE="archives", CUDA_CI_CUDA_VERSION="13.3")
    assert resolved(fake)["components"]["cccl"] == "13.3.0"
    fake("lock").says(f"no nvcc for CUDA 13.3.0 on linux-{OTHER_MACHINE}")
