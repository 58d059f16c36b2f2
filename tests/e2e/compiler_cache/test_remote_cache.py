"""cache.remote against real Redis and nginx, with the oldest and the newest ccache."""

import itertools
import shutil
import subprocess
from pathlib import Path

import pytest
from support.compiler import CCACHES
from support.harness import shell, wait_until, write
from support.server import free_port, is_listening

NGINX = """
    daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
    http {{
      access_log off; client_body_temp_path body; proxy_temp_path body; fastcgi_temp_path body;
      uwsgi_temp_path body; scgi_temp_path body;
      server {{
        listen 127.0.0.1:{port}; root entries;
        dav_methods PUT DELETE; create_full_put_path on;
        if ($http_authorization != "Bearer s3cret") {{ return 401; }}
      }}
    }}
"""


@pytest.fixture(params=CCACHES)
def build(request, fake, tmp_path):
    """Builds on a machine with an empty local cache, unless one is named."""
    fake.use_program(CCACHES[request.param])
    fake.write({"f.c": "int f;"})
    machines = itertools.count()

    def run(remote, event, *words, machine=None):
        cache = tmp_path / f"machine-{machine or next(machines)}"
        shutil.rmtree(fake.project / "build", ignore_errors=True)
        result = fake(
            *(
                "build",
                "--json",
                "--build-command",
                "$CC -c f.c",
                "--cache-remote",
                remote,
                "--cache-dir",
                cache,
                *words,
            ),
            env={"GITHUB_EVENT_NAME": event},
        )
        assert "s3cret" not in result.out + result.err
        return result

    return run


@pytest.fixture(params=["redis", "nginx", "folder"])
def remote(request, tmp_path):
    if request.param == "folder":
        yield f"file:{tmp_path}/entries read-only=false"
        return
    port = free_port()
    write(tmp_path, {"nginx.conf": NGINX.format(port=port)})
    command, address = {
        "redis": (
            ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--requirepass", "s3cret"],
            f"redis://s3cret@127.0.0.1:{port}",
        ),
        "nginx": (
            ["/usr/sbin/nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"],
            f"http://127.0.0.1:{port}/ccache bearer-token=s3cret",
        ),
    }[request.param]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tmp_path) as server:
        try:
            wait_until(lambda: is_listening(port))
            yield address
        finally:
            server.kill()


def test_it_serves_other_machines_and_pull_requests_only_read(build, remote):
    runs = [
        ("pull_request",),
        ("push", "--cache-remote-read-only", "true"),
        ("push",),
        ("pull_request",),
    ]
    assert [build(remote, *each).cache[0] for each in runs] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("https://me:s3cret@127.0.0.1:9/cache", "ccache-storage-https"),
        ("s3://bucket", "ccache-storage-s3"),
        ("cache.invalid", "address 1 is left out"),
    ],
)
def test_an_address_that_ccache_refuses_costs_only_itself(build, tmp_path, address, cause):
    remote = f"{address} file:{tmp_path}/entries"
    assert build(remote, "push", machine="one").says(cause).cache == (0, 1, 0)
    assert build(address, "push", machine="one").cache == build(remote, "push").cache == (1, 0, 0)


def test_read_only_reaches_the_addresses_of_helpers(fake, tmp_path):
    fake.use_program(CCACHES["conda-forge"])
    remote = f"crsh:{tmp_path}/socket request-timeout=1s s3://bucket helper=/bin/true @endpoint=a:1"
    file = fake.environment("--cache-remote", remote, env={"GITHUB_EVENT_NAME": "pull_request"})[
        "CUDA_CI_LAUNCHER_REMOTE_FILE"
    ]
    assert Path(file).read_text().split() == [
        f"crsh:{tmp_path}/socket|request-timeout=1s|read-only=true",
        "s3://bucket|helper=/bin/true|@endpoint=a:1|read-only=true",
    ]


def test_machines_find_each_others_variants_of_a_compile(build, fake, tmp_path):
    def hits(version, machine):
        fake.write({"f.c": '#include "f.h"', "f.h": f"int version_{version};"})
        count = build(f"file:{tmp_path}/entries", "push", machine=machine).cache[0]
        assert f"version_{version}" in shell("nm", fake.project / "f.o")
        return count

    assert [hits(1, "one"), hits(2, "two"), hits(3, "one")] == [0, 0, 0]
    assert [hits(version, machine) for machine in ("two", "new") for version in (3, 1, 2)] == [
        1
    ] * 6
    shutil.rmtree(tmp_path / "entries")
    assert [hits(version, "two") for version in (3, 2)] == [1, 1]
