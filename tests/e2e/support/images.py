"""Publishes images, as NVIDIA's or as OCI tools shape them."""

import contextlib
import json
import subprocess
import urllib.request

from support.fakes import MACHINE, sha256
from support.harness import wait_until, write
from support.server import free_port, is_listening

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[MACHINE]
# The media types of a list, a manifest, a config and a layer.
OCI = [
    f"application/vnd.oci.image.{name}"
    for name in ("index.v1+json", "manifest.v1+json", "config.v1+json", "layer.v1.tar+gzip")
]
DOCKER = [
    f"application/vnd.docker.{name}"
    for name in (
        "distribution.manifest.list.v2+json",
        "distribution.manifest.v2+json",
        "container.image.v1+json",
        "image.rootfs.diff.tar.gzip",
    )
]


def push(put, layers, types=OCI, config=None):
    """Publishes a multi-platform image as the tag `devel`, and returns its digest."""
    list_type, manifest_type, config_type, layer_type = types

    def upload(kind, media_type, data, reference=None):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        digest = "sha256:" + sha256(data)
        put(kind, reference or digest, media_type, data)
        return {"mediaType": media_type, "digest": digest, "size": len(data)}

    variants = []
    for architecture, contents in (("s390x", []), (ARCHITECTURE, layers)):
        platform = {"os": "linux", "architecture": architecture}
        manifest = {
            "schemaVersion": 2,
            "mediaType": manifest_type,
            "config": upload("blobs", config_type, {**platform, **(config or {})}),
            "layers": [upload("blobs", layer_type, layer) for layer in contents],
        }
        variants.append({**upload("manifests", manifest_type, manifest), "platform": platform})
    listing = {"schemaVersion": 2, "mediaType": list_type, "manifests": variants}
    return upload("manifests", list_type, listing, "devel")["digest"]


@contextlib.contextmanager
def docker_registry(folder):
    """Debian's docker-registry. Gives its address, and a function that uploads to nvidia/cuda."""
    address = f"127.0.0.1:{(port := free_port())}"
    config = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(folder / "registry")}},
        "http": {"addr": address},
    }
    write(folder, {"registry.yml": json.dumps(config)})

    def put(kind, reference, media_type, data):
        url = f"http://{address}/v2/nvidia/cuda/{kind}/{reference}"
        if kind == "blobs":
            with urllib.request.urlopen(
                f"http://{address}/v2/nvidia/cuda/blobs/uploads/", b""
            ) as started:
                url, media_type = (
                    f"{started.headers['Location']}&digest={reference}",
                    "application/octet-stream",
                )
        urllib.request.urlopen(
            urllib.request.Request(url, data, {"Content-Type": media_type}, method="PUT")
        ).close()

    with subprocess.Popen(
        ["docker-registry", "serve", folder / "registry.yml"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield address, put
        finally:
            process.kill()
