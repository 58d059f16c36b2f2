"""toolkit-image against a real registry, and image against a stand-in engine."""

import json
import os
import signal
from pathlib import Path

import pytest
from support.fakes import (
    MACHINE,
    TARGET,
    company_mirror,
    nccl_files,
    sha256,
    tar_bytes,
    toolkit_files,
)
from support.harness import (
    KERNEL,
    STAND_INS,
    is_alive,
    link_tree,
    need_root,
    shell,
    wait_until,
    write,
)
from support.images import DOCKER, docker_registry, push

DIGEST = "1" * 64


@pytest.fixture
def registry(tmp_path):
    with docker_registry(tmp_path) as started:
        yield started


def layer(files, links=None):
    return tar_bytes(files, links, "gz")


def test_a_real_toolkit_is_pulled_by_digest_from_a_real_registry(ci, registry, real_root, tmp_path):
    home = tmp_path / "image/usr/local/cuda-13.0"
    home.parent.mkdir(parents=True)
    link_tree(real_root, home)
    shell(
        "sh",
        "-ec",
        f"mv bin/nvcc.real bin/nvcc; rm lib64 {TARGET}/*; mv include lib {TARGET}; ln -s {TARGET}/include; ln -s {TARGET}/lib lib64",
        cwd=home,
    )
    shell("sh", "-c", "tar -c usr | zstd -1 >../toolkit.tar.zst", cwd=tmp_path / "image")
    lib = f"usr/lib/{MACHINE}-linux-gnu"
    nccl = {
        "usr/include/nccl.h": nccl_files("2.29.1")["include/nccl.h"],
        f"{lib}/libnccl.so.2.29.1": "nccl",
    }
    address, put = registry
    digest = push(
        put,
        [
            layer(
                {
                    "usr/bin/bash": "unwanted",
                    f"{lib}/libnccl.so.2.1.0": "old",
                    "usr/local/cuda-13.0/nvvm/old": "old",
                }
            ),
            layer({"usr/local/cuda-13.0/nvvm/.wh..wh..opq": ""}),
            (tmp_path / "toolkit.tar.zst").read_bytes(),
            layer(
                {**nccl, f"{lib}/.wh.libnccl.so.2.1.0": ""},
                {
                    "usr/local/cuda": "/etc/alternatives/cuda",
                    "etc/alternatives/cuda": "/usr/local/cuda-13.0",
                    f"{lib}/libnccl.so": "libnccl.so.2.29.1",
                },
            ),
        ],
    )
    ci.env.update(
        CUDA_CI_STORE=tmp_path / "store",
        CUDA_CI_TOOLKIT_IMAGE=f"{address}/nvidia/cuda:devel",
        CUDA_CI_COMPONENTS="nccl>=2.29",
    )
    ci("setup", status=2).says("neither pinned nor locked", "cuda-ci lock")
    ci("lock")
    assert digest in (ci.project / "cuda-ci.lock").read_text()
    setup = ci("setup", "--json", "--locked").json
    assert (setup["source"], setup["components"]["nccl"], setup["env"]["NCCL_HOME"]) == (
        "container",
        "2.29.1",
        setup["cuda-path"],
    )
    assert not {"bash", "old", "libnccl.so.2.1.0", "layers"} & {
        path.name for path in (tmp_path / "store").rglob("*")
    }
    ci.write({"k.cu": "#include <cuda_fp16.h>\n" + KERNEL})
    assert (
        f"{setup['cuda-path']}/"
        in ci.script("nvcc k.cu -lcuda -Xlinker --trace | grep libcudart_static", "--offline").out
    )
    ci("setup", "--toolkit-image", f"{address}/nvidia/cuda@sha256:{DIGEST}", status=3).says(
        "has vanished"
    )


@pytest.fixture
def token_registry(serve):
    """A registry that wants a token, as Docker Hub does, and serves layers from another host."""
    registry, storage = serve(), serve()
    storage.files = registry.files
    registry.files["/token"] = b'{"token": "t0ken-value"}'

    def guard(request):
        if request.name != "/token" and request.headers["Authorization"] != "Bearer t0ken-value":
            return request.answer(
                401,
                headers={"WWW-Authenticate": f'Bearer realm="{registry.url}/token",service="s"'},
            )
        return "/blobs/" in request.name and request.answer(
            307, headers={"Location": storage.url + request.name}
        )

    def publish(layers):
        def put(kind, reference, _media_type, data):
            for name in (reference, "sha256:" + sha256(data)):
                registry.files[f"/v2/cuda/{kind}/{name}"] = data

        return f"{registry.url.removeprefix('http://')}/cuda@{push(put, layers)}"

    registry.hook, registry.publish, registry.storage = guard, publish, storage
    return registry


def test_tokens_are_fetched_and_every_digest_is_checked(fake, token_registry):
    toolkit = layer(
        {f"usr/local/cuda/{name}": text for name, text in toolkit_files("13.0.1").items()}
    )
    image = token_registry.publish([toolkit])
    blob = f"/v2/cuda/blobs/sha256:{sha256(toolkit)}"
    token_registry.files[blob] = toolkit[:4] + b"\1" + toolkit[5:]
    fake("setup", "--toolkit-image", image, status=3).says("SHA-256")
    assert not list(fake.store.rglob("nvcc*"))
    token_registry.files[blob] = toolkit
    assert "t0ken" not in fake("setup", "--toolkit-image", image).err
    assert {request.get("authorization") for request in token_registry.storage.requests} == {None}
    fake(
        "setup",
        "--toolkit-image",
        token_registry.publish([layer({"usr/local/cuda/version.json": ""})]),
        status=3,
    ).says("devel image")


def test_a_token_that_expires_is_renewed_for_an_image_shaped_like_nvidias(fake, serve):
    registry, storage = serve(), serve()
    storage.files = registry.files
    tokens, dropped = [], set()

    def guard(request):
        if request.name == "/proxy_auth":
            tokens.append(f"token{len(tokens)}")
            return request.answer(
                200, json.dumps({"token": tokens[-1], "expires_in": 300}).encode()
            )
        if not tokens or request.headers["Authorization"] != f"Bearer {tokens[-1]}":
            challenge = f'Bearer realm="{registry.url}/proxy_auth",scope="repository:cuda:pull"'
            return request.answer(401, headers={"WWW-Authenticate": challenge})
        if "/blobs/" in request.name:
            return request.answer(307, headers={"Location": f"{storage.url}{request.name}?sig=1"})
        return DOCKER[0] not in request.headers["Accept"] and request.answer(404)

    def expire_halfway(request):
        if len(storage.files[request.name]) < 100_000 or request.name in dropped:
            return False
        dropped.add(request.name)
        tokens.append("of another client")
        return request.serve(send=lambda body: request.wfile.write(body[:50_000]))

    def put(kind, reference, _media_type, data):
        for name in (reference, "sha256:" + sha256(data)):
            registry.files[f"/v2/cuda/{kind}/{name}"] = data

    registry.hook, storage.hook = guard, expire_halfway
    files = {f"usr/local/cuda-13.0/{name}": text for name, text in toolkit_files("13.0.1").items()}
    links = {
        "usr/local/cuda": "/etc/alternatives/cuda",
        "etc/alternatives/cuda": "/usr/local/cuda-13.0",
    }
    layers = [
        layer({"usr/bin/bash": os.urandom(200_000)}, {"bin": "usr/bin", "lib": "usr/lib"}),
        layer({"NGC-DL-CONTAINER-LICENSE": "text"}, links),
        layer({}),
        layer({**files, "usr/local/cuda-13.0/lib64/big.a": os.urandom(200_000)}),
        layer({}),
    ]
    image = f"{registry.url.removeprefix('http://')}/cuda@{push(put, layers, DOCKER)}"
    assert fake("setup", "--json", "--toolkit-image", image).json["cuda-version"] == "13.0"
    assert len(dropped) == 2
    assert {request.get("authorization") for request in storage.requests} == {None}


def test_an_images_links_never_lead_to_the_host(fake, token_registry, tmp_path):
    write(tmp_path, {"private/key": "secret"})
    files = {f"usr/local/cuda/{name}": text for name, text in toolkit_files("13.0.1").items()}
    links = {
        "usr/local/cuda/include/out": str(tmp_path / "private"),
        "usr/local/cuda/lib/loop": "..",
    }
    image = token_registry.publish(
        [layer(files, links), layer({"usr/local/cuda/include/out/planted": "x"})]
    )
    root = Path(fake("setup", "--json", "--toolkit-image", image).json["cuda-path"])
    assert not (root / "include/out/key").exists()
    assert not (tmp_path / "private/planted").exists()


@pytest.fixture
def engine(fake, tmp_path):
    need_root()
    state = write(tmp_path / "engine", {f"images/{DIGEST}": '{"FROM_IMAGE": "yes"}'})
    for name in ("docker", "podman"):
        (state / name).symlink_to(STAND_INS / "engine")
    fake.env.update(
        PATH=f"{state}:/usr/bin:/bin",
        STAND_IN_ENGINE=state,
        CUDA_CI_IMAGE=f"ubuntu:24.04@sha256:{DIGEST}",
    )
    fake.runs = lambda: [
        words
        for words in map(json.loads, (state / "log").read_text().splitlines())
        if words[0] == "run"
    ]
    fake.containers = lambda: list(state.glob("*.container"))
    return state


def test_an_unpinned_tag_is_refused_before_an_engine_is_looked_for(fake):
    result = fake("build", "--image", "ubuntu:24.04", env={"PATH": "/nowhere"}, status=2)
    result.says(
        "neither pinned nor locked",
        "cuda-ci lock --image ubuntu:24.04",
        "image: ubuntu:24.04@sha256:",
    )


@pytest.mark.parametrize("name", ["docker", "podman"])
def test_the_stages_run_inside_a_minimal_image_with_wheels_and_the_cache(
    fake, engine, tmp_path, name
):
    fake.project = write(
        tmp_path / "a, b",
        {
            "f.c": "int f;",
            "Makefile": 'all:\n\t$(CC) -c f.c; echo "$$FROM_IMAGE $$OUTSIDE $$GIVEN" >seen; ! test -e $$HIDDEN\n',
        },
    )
    fake.env.update(
        OUTSIDE="leaked",
        CUDA_CI_ENV=f"GIVEN=s3cret,HIDDEN={engine / 'log'}",
        CUDA_CI_IMAGE_ENGINE=name,
    )
    first = fake("build", "--json")
    assert (first.json["source"], first.cache, fake("build", "--json").cache) == (
        "wheels",
        (0, 1, 0),
        (1, 0, 0),
    )
    assert (fake.project / "seen").read_text() == "yes  s3cret\n"
    assert f"docker.io/library/ubuntu@sha256:{DIGEST}" in fake.runs()[0]
    assert "s3cret" not in (engine / "log").read_text()
    fake("build", "--build-command", "exit 9", status=1).says("exit status 9")
    assert not fake.containers()
    fake("build", "--image", "ubuntu@sha256:" + "2" * 64, status=3).says("has vanished")


def test_auto_prefers_the_images_own_toolkit(fake, engine, index, tmp_path):
    home = write(tmp_path / "opt/cuda", toolkit_files("12.8.1"))
    write(
        engine,
        {
            f"images/{DIGEST}": json.dumps(
                {"folders": [str(home)], "PATH": f"{home}/bin:/usr/bin:/bin"}
            )
        },
    )
    setup = fake("setup", "--json").json
    assert (setup["source"], setup["cuda-version"], index.server.requests) == ("system", "12.8", [])


@pytest.mark.usefixtures("engine")
def test_the_user_and_the_gpus_are_passed_as_each_engine_wants(fake, gpu):
    gpu.env.update(STAND_IN_GPUS="90,90,90", CUDA_VISIBLE_DEVICES="2,0")
    uuids = ["GPU-02020202-0202-0202-0202-020202020202", "GPU-00000000-0000-0000-0000-000000000000"]
    for words, env in (
        ([], {}),
        ([], {"STAND_IN_SECURITY_OPTIONS": "[name=rootless]"}),
        (["--image-engine", "podman", "--image-user", "0:7"], {}),
    ):
        fake(
            "exec",
            "--source",
            "auto",
            "--store",
            fake.store,
            *words,
            "--",
            "touch",
            "made",
            env=env,
        )
    docker, rootless, podman = (" ".join(words) for words in fake.runs())
    assert f"--user {os.getuid()}:{os.getgid()} " in docker
    assert f'--gpus "device={",".join(uuids)}"' in docker
    assert f"source={gpu.env['CUDA_CI_VERIFY_LEASE_DIR']}," in docker
    assert "--user" not in rootless
    assert all(
        part in podman
        for part in (
            "--user 0:7",
            f"--device nvidia.com/gpu={uuids[0]}",
            "--security-opt=label=disable",
        )
    )


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("name", ["docker", "podman"])
def test_a_cancelled_run_removes_its_container(fake, name):
    fake.env.update(CUDA_CI_IMAGE_ENGINE=name)
    process = fake.start("build", "--build-command", "trap '' INT TERM; echo $$ >pid; sleep 60")
    pid = fake.project / "pid"
    wait_until(lambda: pid.exists() and pid.read_text())
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=7)
    assert not fake.containers()
    assert not is_alive(pid.read_text())


@pytest.mark.usefixtures("engine")
def test_a_user_that_the_image_lacks_gets_a_name_and_an_entry(fake):
    fake.project.chmod(0o777)
    words = ("exec", "--image-user", "4321:4321", "--", "true")
    fake(*words, env={"USER": "runner"}, status=None)
    mounts = [word for word in fake.runs()[0] if "target=/etc/passwd,readonly" in word]
    assert (
        "\nrunner:x:4321:4321:" in Path(mounts[0].split(",")[1].removeprefix("source=")).read_text()
    )
    assert {"USER=runner", "LOGNAME=runner"} <= set(fake.runs()[0])


@pytest.mark.usefixtures("engine")
def test_podman_gets_no_size_for_the_hosts_shared_memory(fake):
    fake("setup", "--image-engine", "podman", "--image-args=--ipc=host")
    assert "--shm-size=1g" not in fake.runs()[0]


def test_a_companys_mirror_works_inside(fake, engine, serve):
    fake.env.update(CUDA_CI_INDEX_URL=None, PIP_INDEX_URL=None, PIP_CERT=None, SSL_CERT_FILE=None)
    company_mirror(serve, fake.env["HOME"])
    assert fake("setup", "--json").json["cuda-version"] == "13.0.2"
    assert "s3cret" not in (engine / "log").read_text()
    assert (fake.store / "image-home/.netrc").read_text() == ""
