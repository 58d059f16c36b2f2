"""`image` under real Docker and Podman. It runs only in the guest of tests/engines/run."""

import json
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.act import USES, copy_action
from support.fakes import company_mirror
from support.harness import (
    KERNEL,
    PROGRAM,
    STAND_INS,
    TREE,
    commit,
    make_cuda_ci,
    shell,
    wait_until,
)
from support.images import docker_registry
from support.server import Server

GIVEN = Path("/given")
RUNNER = 1234
pytestmark = pytest.mark.skipif(
    not (GIVEN / "image").is_dir(), reason="start it with tests/engines/run"
)


@pytest.fixture(scope="session")
def image():
    wait_until(Path("/run/docker.sock").exists, 120)
    with docker_registry(GIVEN / "image") as (address, _):
        yield f"{address}/nvidia/cuda:devel@{(GIVEN / 'image/digest').read_text()}"


class Runner:
    """A user who runs cuda-ci with one engine."""

    def __init__(self, engine, user, image):
        self.engine, self.user = engine, user
        self.folder = Path(tempfile.mkdtemp())
        self.ci = make_cuda_ci(self.folder)
        self.prefix = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        self.ci.env.update(
            PATH="/usr/sbin:/usr/bin",
            CUDA_CI_IMAGE=image,
            CUDA_CI_IMAGE_ENGINE=engine,
            CUDA_CI_STORE=self.folder / "store",
            USER="runner" if user else "root",
        )
        if user:
            self.ci.env.update(XDG_DATA_HOME="/home/runner/data", XDG_RUNTIME_DIR="/home/runner")

    def start(self, *words):
        shell("chown", "-R", f"{self.user}:{self.user}", self.folder)
        return self.ci.start(*words, prefix=self.prefix)

    def __call__(self, *words, **options):
        shell("chown", "-R", f"{self.user}:{self.user}", self.folder)
        return self.ci(*words, prefix=self.prefix, **options)

    def containers(self):
        return shell(
            *self.prefix, self.engine, "ps", "--all", "--quiet", **self.ci.options({})
        ).split()


@pytest.fixture(
    params=[("docker", RUNNER), ("podman", 0), ("podman", RUNNER)],
    ids=["docker", "rootful-podman", "rootless-podman"],
)
def runner(request, image):
    made = Runner(*request.param, image)
    yield made
    assert made.containers() == []


def test_a_kernel_is_built_checked_and_cached_and_all_files_are_the_callers(runner):
    runner.ci.write({"k.cu": KERNEL, "Makefile": "k.o: k.cu\n\tnvcc -arch=sm_80 -c k.cu\n"})
    first = runner("run", "--json", "--gpu", "off")
    assert (first.json["source"], first.json["verdict"], first.cache) == (
        "system",
        "passed",
        (0, 1, 0),
    )
    assert [kernel["name"] for kernel in first.json["kernels"]] == ["fill"]
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in runner.folder.rglob("*")} == {
        (runner.user, runner.user)
    }
    (runner.ci.project / "k.o").unlink()
    assert runner("build", "--json").cache == (1, 0, 0)


def test_the_user_has_a_name_and_statuses_come_back(runner):
    script = 'id -un; python3 -c "import os, pwd; print(pwd.getpwuid(os.getuid())[0])"; echo $LOGNAME; exit 9'
    result = runner("exec", "--image-args=--ipc=host", "--", "sh", "-c", script, status=9)
    assert result.out.split() == [runner.ci.env["USER"]] * 3
    runner("build", "--build-command", "false", status=1)
    runner("setup", "--image-args=--no-such-flag", status=3).says("could not run cuda-ci")


def test_a_secret_shows_in_no_command_line_and_a_signal_removes_the_container(runner):
    runner.ci.env.update(CUDA_CI_ENV="API_TOKEN=hunter2hunter2", GITHUB_TOKEN="of-the-job")
    process = runner.start(
        "build",
        "--build-command",
        "trap '' INT TERM; echo $API_TOKEN; echo $API_TOKEN $GITHUB_TOKEN >seen; sleep 600",
    )
    seen = runner.ci.project / "seen"
    wait_until(lambda: seen.exists() and seen.read_text(), 300)
    assert seen.read_text() == "hunter2hunter2\n"
    assert "hunter2" not in subprocess.getoutput("cat /proc/[0-9]*/cmdline")  # noqa: S605
    process.send_signal(signal.SIGINT)
    assert "hunter2" not in "".join(process.communicate(timeout=60))
    assert "sleep\x00600" not in subprocess.getoutput("cat /proc/[0-9]*/cmdline")  # noqa: S605


def test_a_companys_mirror_works_inside(runner):
    company_mirror(Server, runner.ci.env["HOME"])
    setup = runner("setup", "--json", "--source", "wheels", "--image-args=--network=host").json
    assert setup["components"]["nvcc"] == "13.0.20"


def test_a_digest_that_does_not_match_runs_nothing(runner, image):
    name, _, digest = image.partition("@sha256:")
    runner("exec", "--image", f"{name}@sha256:{'1' * 64}", "touch", "ran", status=3).says(
        "has vanished"
    )
    # A registry that answers with another image.
    server = Server()
    blob = GIVEN / f"image/registry/docker/registry/v2/blobs/sha256/{digest[:2]}/{digest}/data"
    headers = {"Content-Type": json.loads(blob.read_text())["mediaType"]}
    server.hook = lambda request: request.answer(200, blob.read_bytes(), headers)
    other = f"{server.url.removeprefix('http://')}/cuda@sha256:{'2' * 64}"
    runner("exec", "--image", other, "touch", "ran", status=3).says("cannot pull")
    assert server.asked_for("/manifests/")
    assert not (runner.ci.project / "ran").exists()


def test_the_action_runs_in_a_container_job_under_act(image, tmp_path):
    ci = make_cuda_ci(tmp_path)
    inputs = {
        "binary": str(PROGRAM),
        "source": "system",
        "gpu": "off",
        "enable-cache": "false",
        "build-command": "nvcc -arch=sm_80 -c k.cu",
        "verify-junit": "${{ runner.temp }}/checks.xml",
    }
    steps = [
        {"uses": "actions/checkout@v4"},
        {"uses": USES, "with": inputs},
        {
            "run": 'test -e /.dockerenv && grep architectures "$RUNNER_TEMP/checks.xml" && nvcc --version'
        },
    ]
    container = {
        "image": image.replace(":devel", ""),
        "options": f"--volume {GIVEN}/cuda-ci:{GIVEN}/cuda-ci",
    }
    job = {"runs-on": "ubuntu-latest", "container": container, "steps": steps}
    commit(
        ci.write(
            {
                "k.cu": KERNEL,
                ".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"job": job}}),
            }
        )
    )
    cache = re.search(r"actions/cache@\w+", (TREE / "action.yml").read_text())[0]
    log = shell(
        *(
            GIVEN / "act",
            "-P",
            "ubuntu-latest=unused",
            "--action-offline-mode",
            "--no-cache-server",
        ),
        *("--container-daemon-socket", "-", "--artifact-server-addr", "127.0.0.1"),
        f"--local-repository={USES}={copy_action(tmp_path / 'action')}",
        f"--local-repository={cache}={STAND_INS / 'actions-cache'}",
        **ci.options({"ACT_DISABLE_VERSION_CHECK": 1}),
    )
    assert all(part in log for part in ("Verdict: passed", "release 13.0", "Job succeeded"))
