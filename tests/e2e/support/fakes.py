"""Tiny toolkits, wheels and archives in NVIDIA's shapes, for tests that compile nothing."""

import base64
import hashlib
import io
import json
import platform
import tarfile
import zipfile
from pathlib import Path

from support.harness import write
from support.server import make_certificate

MACHINE = platform.machine()
TARGET = "targets/" + {"aarch64": "sbsa"}.get(MACHINE, MACHINE) + "-linux"
WHEELS = {
    "nvcc": "nvidia-cuda-nvcc",
    "nvvm": "nvidia-nvvm",
    "crt": "nvidia-cuda-crt",
    "cudart": "nvidia-cuda-runtime",
    "cccl": "nvidia-cuda-cccl",
    "cublas": "nvidia-cublas",
}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def component_files(version, gcc_limit=15):
    """By component, the files that it has in a toolkit root."""
    major, minor = map(int, version.split(".")[:2])
    banner = f"Cuda compilation tools, release {major}.{minor}, V{version}"
    codes = " ".join(f"sm_{n}" for n in (75, 80, 86, 89, 90, 100, 103, 110, 120))
    return {
        "nvcc": {
            "bin/nvcc": f'#!/bin/sh\ncase "$1" in --list*) echo {codes};; *) echo {banner};; esac\n',
            "bin/nvcc.profile": "TOP = $(_HERE_)/..\n",
        },
        "nvvm": {"nvvm/bin/cicc": f"#!/bin/sh\n# {banner}\n"},
        "crt": {
            "include/crt/host_config.h": f"#if __GNUC__ > {gcc_limit}\n#if (__clang_major__ >= 8)\n"
        },
        "cudart": {
            "include/cuda_runtime_api.h": f"#define CUDART_VERSION {major * 1000 + minor * 10}\n",
            "include/cuda.h": "CUresult CUDAAPI cuInit(unsigned int Flags);\n",
            f"lib/libcudart.so.{major}": "runtime",
        },
        "cccl": {"include/nv/target": "target"},
        "cublas": {"include/cublas_v2.h": "blas", f"lib/libcublas.so.{major}": "blas"},
    }


def toolkit_files(version, gcc_limit=15):
    return {
        name: text
        for files in component_files(version, gcc_limit).values()
        for name, text in files.items()
    }


def nccl_files(version, library_version=None):
    macros = zip(("MAJOR", "MINOR", "PATCH"), version.split("."))
    header = "".join(f"#define NCCL_{name} {value}\n" for name, value in macros)
    return {"include/nccl.h": header, f"lib/libnccl.so.{library_version or version}": "nccl"}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def zip_bytes(files, links=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {**files, **(links or {})}.items():
            member = zipfile.ZipInfo(name)
            mode = 0o100755 if as_bytes(content).startswith(b"#!") else 0o100644
            member.external_attr = (0o120777 if name in (links or {}) else mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def tar_bytes(files, links=None, compression="xz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, target in (links or {}).items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            member.mode = 0o755 if as_bytes(content).startswith(b"#!") else 0o644
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


class Index:
    """A package index on a server, in the JSON or the HTML form of the simple API."""

    def __init__(self, server, form="json"):
        self.server, self.form, self.projects = server, form, {}
        self.url = server.url + "/simple"

    def add(
        self, project, version, files=None, requires=(), machines=("x86_64", "aarch64"), **entry
    ):
        stem = f"{project.replace('-', '_')}-{version}"
        metadata = f"Name: {project}\n" + "".join(f"Requires-Dist: {each}\n" for each in requires)
        members = {f"nvidia/cu13/{name}": content for name, content in (files or {}).items()}
        data = zip_bytes({**members, f"{stem}.dist-info/METADATA": metadata})
        for tag in [f"manylinux_2_17_{machine}" for machine in machines] if files else ["any"]:
            name = f"{stem}-py3-none-{tag}.whl"
            self.server.files[f"/files/{name}.metadata"] = metadata.encode()
            self.projects.setdefault(project, {})[name] = {
                "filename": name,
                "url": f"../../files/{name}",
                **entry,
            }
            self.publish(project, name, data)

    def publish(self, project, name, data):
        self.server.files[f"/files/{name}"] = data
        self.projects[project][name].update(hashes={"sha256": sha256(data)}, size=len(data))
        entries = list(self.projects[project].values())
        links = [
            f'<a href="{e["url"]}#sha256={e["hashes"]["sha256"]}"{" data-yanked" * e.get("yanked", False)}>{e["filename"]}</a>'
            for e in entries
        ]
        page = json.dumps({"files": entries}) if self.form == "json" else "\n".join(links)
        self.server.files[f"/simple/{project}/"] = page.encode()

    def wheel_name(self, component):
        return next(name for name in self.projects[WHEELS[component]] if MACHINE in name)

    def replace(self, component, data):
        """The index then vouches for these bytes."""
        self.publish(WHEELS[component], self.wheel_name(component), data)

    def release(self, release, parts=None, extra=None, gcc_limit=15, **entry):
        """Like the real nvcc wheel, this one leaves its other parts unpinned."""
        parts = parts or release + "0"
        for component, files in component_files(parts, gcc_limit).items():
            loose = ["nvidia-nvvm", "nvidia-cuda-crt"] if component == "nvcc" else []
            self.add(WHEELS[component], parts, {**files, **(extra or {}).get(component, {})}, loose)
        pins = [
            f'{wheel}=={parts}.*; sys_platform == "linux" and extra == "{name}"'
            for name, wheel in WHEELS.items()
        ]
        self.add("cuda-toolkit", release, requires=pins, **entry)
        return self


def company_mirror(serve, home):
    """An index behind its own CA and a login, which only the files in `home` tell of."""
    home = Path(home)
    make_certificate(home / "company.pem")
    index = Index(serve(certificate=home / "company.pem")).release("13.0.2")
    login = "Basic " + base64.b64encode(b"me:s3cret").decode()
    index.server.hook = lambda request: (
        request.headers["Authorization"] != login and request.answer(401)
    )
    config = f"[global]\nindex-url = {index.url}\ncert = {home}/company.pem\n"
    write(
        home,
        {".netrc": "machine 127.0.0.1 login me password s3cret\n", ".config/pip/pip.conf": config},
    )
    return index


def publish_archives(server, release, archives, product="cuda"):
    """`archives` maps a manifest's key to the bytes of its archive."""
    manifest = {"release_label": release}
    for key, data in archives.items():
        path = f"{key}/linux-{MACHINE}/{key}-linux-{MACHINE}-{release}-archive.tar.xz"
        server.files[f"/{product}/redist/{path}"] = data
        file = {"relative_path": path, "sha256": sha256(data), "size": str(len(data))}
        manifest[key] = {"version": release, f"linux-{MACHINE.replace('aarch64', 'sbsa')}": file}
    server.files[f"/{product}/redist/redistrib_{release}.json"] = json.dumps(manifest).encode()
    listing = f"/{product}/redist/"
    server.files[listing] = server.files.get(listing, b"") + f"redistrib_{release}.json\n".encode()


def publish_files_as_archives(server, release, files_by_key):
    """Packs each key's files under one top folder, as NVIDIA's archives have them."""
    archives = {
        key: tar_bytes({f"x-archive/{name}": text for name, text in files.items()})
        for key, files in files_by_key.items()
    }
    publish_archives(server, release, archives)


def with_math_libraries(index, *more):
    names = {
        "cufft": "cufft.h",
        "curand": "curand.h",
        "cusolver": "cusolverDn.h",
        "cusparse": "cusparse.h",
        "npp": "npp.h",
        "nvjpeg": "nvjpeg.h",
        "cuda-nvrtc": "nvrtc.h",
        "nvjitlink": "nvJitLink.h",
    }
    for name, header in names.items():
        index.add(f"nvidia-{name}", "13.0.20", {f"include/{header}": "x"})
    wheels = [*WHEELS.values(), *(f"nvidia-{name}" for name in names), *more]
    index.add(
        "cuda-toolkit",
        "13.0.2",
        requires=[f'{wheel}==13.0.20.*; extra == "all"' for wheel in wheels],
    )
