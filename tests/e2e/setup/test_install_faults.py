"""No fault of the network, an archive, the disk or a process corrupts the store."""

import base64
import itertools
import random
import resource
import shutil
import time
from pathlib import Path

import pytest
from support.fakes import Index, component_files, publish_archives, sha256, tar_bytes, zip_bytes
from support.harness import KERNEL, link_tree, need_root, shell, wait_until
from support.server import make_certificate

BALLAST = random.Random(1).randbytes(3_000_000)
TARGET = {"nvidia/cu13/include/nv/target": "target"}


@pytest.fixture
def heavy(fake, index):
    """The compiler's wheel is a few megabytes. Gives a function that hooks its download."""
    index.release("13.0.2", extra={"nvcc": {"bin/ballast": BALLAST}})
    fake.env["CUDA_CI_CUDA_VERSION"] = "13.0.2"

    def hook(misbehave):
        count = itertools.count()
        index.server.hook = lambda request: (
            "/files/nvidia_cuda_nvcc" in request.name and misbehave(request, next(count))
        )

    return hook


def installs(ci, *words, **options):
    result = ci("setup", "--json", *words, **options)
    assert Path(result.json["cuda-path"], "bin/ballast").read_bytes() == BALLAST
    return result


def tree(store):
    entries = [
        path
        for kind in ("packages", "toolchains", "staging")
        for path in (store / "v1" / kind).rglob("*")
    ]
    return {
        str(p.relative_to(store)): (
            p.lstat().st_mode,
            sha256(p.read_bytes()) if p.is_file() else "",
        )
        for p in entries
    }


def nothing_published(ci, name):
    return not [
        path
        for path in tree(ci.store)
        if f"/{name}-" in path or "staging/" in path or "toolchains/" in path
    ]


def test_a_dropped_connection_resumes(fake, index, heavy):
    heavy(lambda request, _: request.serve(send=lambda body: request.wfile.write(body[:1_000_000])))
    installs(fake, "--http-retries", "0")
    assert [r.get("range") for r in index.server.asked_for("/files/nvidia_cuda_nvcc")] == [
        None,
        "bytes=1000000-",
        "bytes=2000000-",
        "bytes=3000000-",
    ]


def test_a_server_without_ranges_works_even_after_a_drop(fake, index, heavy):
    heavy(
        lambda request, n: request.serve(
            ranges=False, send=(lambda body: request.wfile.write(body[:99_999])) if n == 0 else None
        )
    )
    hook = index.server.hook
    index.server.hook = lambda request: hook(request) or request.serve(ranges=False)
    installs(fake)


def test_a_stall_times_out(fake, heavy):
    heavy(lambda request, n: n == 0 and request.serve(send=lambda _: time.sleep(20)))
    installs(fake, "--http-timeout", "1s").says("trying again")


def test_a_server_that_stays_down_is_given_up(fake, heavy):
    heavy(lambda request, _: request.answer(500))
    fake("setup", "--http-retries", "1", status=3).says("HTTP 500", "hint:")


def test_a_throttled_connection_turns_into_parallel_ranges(fake, index):
    index.release("13.0.2", extra={"nvcc": {"bin/big": BALLAST * 8, "bin/ballast": BALLAST}})

    def slowly(request, body):
        for start in range(0, len(body), 200_000):
            request.wfile.write(body[start : start + 200_000])
            time.sleep(0.025)

    index.server.hook = lambda request: (
        "cuda_nvcc-" in request.name and request.serve(send=lambda body: slowly(request, body))
    )
    installs(fake)
    assert len([r for r in index.server.asked_for("cuda_nvcc-") if "range" in r]) > 4


def test_credentials_work_follow_no_redirect_and_reach_no_file_or_log(fake, index, heavy, serve):
    elsewhere = serve()
    elsewhere.files = index.server.files
    login = "Basic " + base64.b64encode(b"me:s3cret/word").decode()
    heavy(
        lambda request, _: request.answer(302, headers={"Location": elsewhere.url + request.name})
    )
    redirect = index.server.hook
    index.server.hook = lambda request: (
        request.answer(401) if request.headers["Authorization"] != login else redirect(request)
    )
    wrong = fake(
        "setup", "--index-url", index.url.replace("://", "://me:wr0ng-word@"), status=3
    ).says("HTTP 401")
    fake.env["CUDA_CI_INDEX_URL"] = index.url.replace("://", "://me:s3cret%2Fword@")
    shown = [wrong, installs(fake), fake("lock"), fake("env"), fake("doctor")]
    assert [request.get("authorization") for request in elsewhere.requests] == [None]
    assert not [
        each for each in shown if "s3cret" in each.out + each.err or "wr0ng" in each.out + each.err
    ]
    assert not [
        p
        for folder in (fake.store, fake.project)
        for p in folder.rglob("*")
        if p.is_file() and b"s3cret" in p.read_bytes()
    ]


@pytest.mark.usefixtures("heavy")
def test_a_proxy_is_used(fake, index):
    installs(
        fake,
        "--index-url",
        "http://index.invalid/simple",
        env={"http_proxy": index.server.url, "no_proxy": None},
    )
    assert {request["host"] for request in index.server.requests} == {"index.invalid"}


def test_a_custom_ca_is_trusted_only_when_named(fake, serve, tmp_path):
    pem = tmp_path / "server.pem"
    make_certificate(pem)
    fake.env.update(
        CUDA_CI_INDEX_URL=Index(serve(certificate=pem)).release("13.0.2").url, PIP_CERT=None
    )
    make_certificate(tmp_path / "other.pem")
    fake.write({"pip.conf": f"[global]\ncert = {tmp_path}/other.pem"})
    fake.env.update(PIP_CONFIG_FILE=fake.project / "pip.conf")
    fake("setup", status=3).says("SSL_CERT_FILE")
    fake("setup", env={"SSL_CERT_FILE": pem})


def test_bytes_with_a_wrong_hash_are_refused_and_never_run(fake, index, tmp_path):
    evil = {"nvidia/cu13/bin/nvcc": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}
    index.server.files["/files/" + index.wheel_name("nvcc")] = zip_bytes(evil)
    fake("setup", status=3).says("SHA-256", "nothing was installed")
    assert nothing_published(fake, "nvcc")
    assert not (tmp_path / "ran").exists()


def flipped(data):
    return data[:70] + bytes([data[70] ^ 0xFF]) + data[71:]


def claiming_4_gb(data):
    return data[:22] + (4_000_000_000).to_bytes(4, "little") + data[26:]


BAD_WHEELS = {
    "cut short": zip_bytes({**TARGET, "big": BALLAST[:9999]})[:5000],
    "refused": flipped(zip_bytes({"nvidia/cu13/include/nv/target": "target " * 99})),
    "'../../escape' would land outside": zip_bytes({**TARGET, "../../escape": "x"}),
    "'/escape' would land outside": zip_bytes({**TARGET, "/escape": "x"}),
    "leads outside": zip_bytes(TARGET, {"nvidia/link": "../../.."}),
    "past the limit": claiming_4_gb(zip_bytes(TARGET)),
}


@pytest.mark.parametrize("problem", BAD_WHEELS)
def test_a_bad_wheel_is_refused_with_nothing_published(fake, index, tmp_path, problem):
    index.replace("cccl", BAD_WHEELS[problem])
    fake("setup", status=3).says(index.wheel_name("cccl"), problem)
    assert nothing_published(fake, "cccl")
    assert not list(tmp_path.rglob("escape"))


BAD_ARCHIVES = {
    "refused": tar_bytes({"x/big": BALLAST[:99_999]})[:50_000],
    "would land outside": tar_bytes({"x/../../escape": "x"}),
    "under a file or a link": tar_bytes({"x/link/escape": "x"}, {"x/link": "../.."}),
    "leads outside": tar_bytes({"x/file": "x"}, {"x/a": "..", "x/b": "a/.."}),
}


@pytest.mark.parametrize("problem", BAD_ARCHIVES)
def test_a_bad_archive_is_refused_with_nothing_published(fake, index, tmp_path, problem):
    good = tar_bytes(
        {f"x/{name}": text for name, text in component_files("12.9.1")["nvcc"].items()}
    )
    publish_archives(
        index.server,
        "12.9.1",
        {"cuda_nvcc": good, "cuda_cudart": good, "cuda_cccl": BAD_ARCHIVES[problem]},
    )
    fake("setup", "--cuda-version", "12.9", status=3).says("cuda_cccl", problem)
    assert nothing_published(fake, "cccl")
    assert not list(tmp_path.rglob("escape"))


@pytest.mark.parametrize(
    ("ranges", "message"), [(True, "not enough disk space"), (False, "No space left")]
)
def test_a_full_disk_is_predicted_or_named(fake, index, ranges, message):
    need_root()
    index.release("13.0.2", extra={"nvcc": {"bin/ballast": BALLAST[:900_000] + bytes(9_000_000)}})
    index.server.hook = lambda request: request.serve(ranges=ranges)
    fake.store.mkdir()
    small_disk = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        f'mount -t tmpfs -o size=4m tmpfs {fake.store} && exec "$@"',
        "sh",
    ]
    fake("setup", prefix=small_disk, status=3).says(message, "another disk")


@pytest.mark.usefixtures("heavy")
def test_after_kill_9_at_50_moments_the_next_run_gives_a_clean_tree(fake):
    started = time.monotonic()
    installs(fake)
    duration, clean = time.monotonic() - started, tree(fake.store)
    moments, interrupted = random.Random(7), 0
    for _ in range(50):
        shutil.rmtree(fake.store)
        process = fake.start("setup")
        time.sleep(moments.uniform(0.1, 1) * duration)
        process.kill()
        process.communicate()
        interrupted += process.returncode < 0
        installs(fake)
        assert tree(fake.store) == clean
        assert not list(fake.store.rglob("*.tmp*")) + list(Path(fake.env["TMPDIR"]).iterdir())
    assert interrupted >= 5


@pytest.mark.usefixtures("heavy")
def test_eight_set_ups_at_once_download_each_file_once(fake, index):
    processes = [fake.start("setup") for _ in range(8)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 8
    downloads = [request["name"] for request in index.server.asked_for("/files/nvidia")]
    assert len(downloads) == len(set(downloads)) == 5


def test_memory_does_not_grow_with_the_wheel(fake, index):
    index.replace("cccl", zip_bytes({**TARGET, "nvidia/cu13/lib/huge": bytes(400_000_000)}))
    limit = ["prlimit", f"--data={150 * 2**20}", f"--stack={resource.getpagesize() * 256}"]
    root = fake("setup", "--json", prefix=limit).json["cuda-path"]
    assert Path(root, "lib/huge").stat().st_size == 400_000_000


@pytest.mark.usefixtures("heavy")
def test_a_warm_set_up_makes_no_request_and_toolchains_share_files(fake, index):
    first = Path(installs(fake).json["cuda-path"])
    index.server.requests.clear()
    fake("env")
    installs(fake)
    assert not index.server.requests
    second = Path(installs(fake, "--components", "cublas").json["cuda-path"])
    assert second != first
    assert (second / "bin/ballast").samefile(first / "bin/ballast")


@pytest.mark.usefixtures("heavy")
def test_offline_works_from_a_moved_store_or_names_what_is_missing(fake, index, tmp_path):
    fake("setup", "--offline", status=3).says("no toolchain for cuda-version 13.0.2", "--offline")
    fake("lock")
    fake("setup", "--offline", status=3).says(index.wheel_name("nvcc"))
    installs(fake)
    moved = tmp_path / "restored from a cache"
    shell("cp", "-r", fake.store, moved)
    shutil.rmtree(fake.store)
    index.server.requests.clear()
    installs(fake, "--offline", "--store", moved)
    assert "V13.0.20" in fake.script("nvcc --version", "--offline", "--store", moved).out
    assert not index.server.requests
    fake("setup", "--store", tmp_path / "a:b", status=2).says("holds ':'")


def test_the_real_compiler_works_from_a_store_with_spaces(real, real_root, tmp_path):
    store = tmp_path / "my store"
    (store / "v1/toolchains").mkdir(parents=True)
    link_tree(real_root, store / "v1/toolchains" / real_root.name)
    shutil.copytree(real.env["CUDA_CI_STORE"] / "v1/notes", store / "v1/notes")
    real.write(
        {
            "k.cu": KERNEL,
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.22)\nproject(p CXX CUDA)\nadd_executable(k k.cu)\n",
        }
    )
    assert real(
        "run", "--store", store, "--components", "cuobjdump", "--offline", "--gpu", "off", "--json"
    ).cache == (0, 1, 0)


def test_prune_meets_the_limit_and_spares_what_is_in_use(fake, index):
    for release in ("13.0.2", "13.1.0", "13.2.0"):
        index.release(release, extra={"nvcc": {"bin/ballast": BALLAST}})
    roots = {
        version: Path(installs(fake, "--cuda-version", version).json["cuda-path"])
        for version in ("13.0", "13.1", "13.2")
    }
    user = fake.start("exec", "--cuda-version", "13.0", "--", "sh", "-c", "touch started; sleep 60")
    wait_until((fake.project / "started").exists)
    assert fake("cache", "prune", "--store-size", "100M", "--json").json["store-size"] > 9_000_000
    assert fake("cache", "prune", "--store-size", "7M", "--json").json["store-size"] <= 7 * 2**20
    fake("cache", "clear").says("in use")
    assert [root.exists() for root in roots.values()] == [True, False, False]
    user.terminate()
    user.communicate()
    assert fake("cache", "clear", "--json").json["entries"] == []


@pytest.mark.usefixtures("heavy")
@pytest.mark.parametrize(
    "damage",
    [
        "rm bin/ballast",
        "printf x | dd of=bin/ballast conv=notrunc",
        "chmod -x bin/nvcc.real",
        "ln -sfn bin lib64",
    ],
)
def test_doctor_finds_and_repairs_damage(fake, damage):
    root, clean = installs(fake).json["cuda-path"], tree(fake.store)
    assert "all whole" in fake("doctor").out
    shell("sh", "-c", damage, cwd=root)
    assert "was damaged" in fake("doctor").out
    assert tree(fake.store) == clean
