import fcntl
import json
import re
import signal
from pathlib import Path

import pytest
from support.fakes import Index
from support.harness import (
    BUILD,
    CUDA,
    DATA,
    STAND_INS,
    link_tree,
    make_cuda_ci,
    make_python,
    shell,
)
from support.server import Server


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take minutes")


def pytest_configure():
    # Under nohup or in a background job these are ignored, and cuda-ci would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


# A test that asks for these, or for a fixture that does, downloads or runs something real.
REAL_FIXTURES = {"real", "real_root", "python", "made_once"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(item.fixturenames)
        if (
            "fake" in fixtures
            and not fixtures & REAL_FIXTURES
            and not item.get_closest_marker("slow")
        ):
            item.add_marker(pytest.mark.fakes_only)


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("it takes minutes; run scripts/test --slow")


@pytest.fixture
def ci(tmp_path):
    """cuda-ci with the real index, a shared store, and an empty project and compiler cache."""
    return make_cuda_ci(tmp_path)


@pytest.fixture
def real(ci):
    """The same, with the version that most tests use."""
    ci.env["CUDA_CI_CUDA_VERSION"] = CUDA
    return ci


@pytest.fixture
def python(tmp_path):
    return make_python(tmp_path / "venv")


@pytest.fixture
def serve():
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def index(serve):
    return Index(serve()).release("13.0.2")


@pytest.fixture
def fake(ci, index, tmp_path):
    """cuda-ci with an empty store, and registries that are all on loopback."""
    ci.store = tmp_path / "store"
    ci.env.update(
        CUDA_CI_STORE=ci.store,
        CUDA_CI_INDEX_URL=index.url,
        CUDA_CI_ARCHIVES_URL=index.server.url,
        CUDA_CI_CONDA_URL=index.server.url,
        CUDA_CI_CACHE_CCACHE_URL=index.server.url + "/ccache.tar.xz",
    )
    return ci


@pytest.fixture
def step(fake, tmp_path):
    """Runs one of the action's steps as the runner would, and gives its outputs."""

    def run(name, inputs, status=0, **env):
        files = {
            variable: tmp_path / variable
            for variable in ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH")
        }
        for file in files.values():
            file.write_text("")
        context = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": fake.project,
            "GITHUB_JOB": "job",
            "GITHUB_RUN_ID": 7,
            "RUNNER_ENVIRONMENT": "github-hosted",
            "CUDA_CI_CACHE_DIR": None,
        }
        result = fake(
            "action",
            name,
            status=status,
            env={**context, **files, "CUDA_CI_INPUTS": json.dumps(inputs), **env},
        )
        pattern = r"^([\w-]+)(?:=([^\n]*)|<<(\S+)\n(.*?)\n\3)$"
        result.outputs, result.exported = (
            {
                m[1]: m[2] or m[4] or ""
                for m in re.finditer(pattern, files[each].read_text(), re.MULTILINE | re.DOTALL)
            }
            for each in ("GITHUB_OUTPUT", "GITHUB_ENV")
        )
        return result

    return run


@pytest.fixture(scope="session")
def real_root(tmp_path_factory):
    """The root of the real wheels of the compiler and cuobjdump."""
    ci = make_cuda_ci(tmp_path_factory.mktemp("root"))
    return Path(
        ci("setup", "--json", "--cuda-version", CUDA, "--components", "cuobjdump").json["cuda-path"]
    )


@pytest.fixture(scope="session")
def toolkit_with_stand_ins(real_root, tmp_path_factory):
    root = link_tree(real_root, tmp_path_factory.mktemp("toolkit") / "cuda")
    (root / "bin/compute-sanitizer").symlink_to(STAND_INS / "compute-sanitizer")
    (root / "lib/libcupti.so.13").symlink_to(BUILD / "tests/libcupti.so")
    (root / "include/cupti.h").touch()
    return root


@pytest.fixture
def gpu(ci, toolkit_with_stand_ins):
    """cuda-ci with the real compiler, and stand-ins for the driver, CUPTI and the sanitizer."""
    ci.env.update(
        LD_LIBRARY_PATH=BUILD / "tests/driver",
        CUDA_HOME=toolkit_with_stand_ins,
        CUDA_CI_SOURCE="system",
        CUDA_CI_CUDA_VERSION="13",
        LAUNCH=BUILD / "tests/launch",
    )
    return ci


@pytest.fixture
def jit(gpu):
    """The same, for a project that builds no kernel."""
    gpu.env.update(CUDA_CI_BUILD_JIT="true", CUDA_CI_JSON="true")
    return gpu


@pytest.fixture(scope="session")
def made_once():
    """Gives the file of that name among the test data, after `command` has made it if need be."""

    def get(name, command):
        path = DATA / name
        DATA.mkdir(parents=True, exist_ok=True)
        with (DATA / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                shell(
                    "bash",
                    "-eo",
                    "pipefail",
                    "-c",
                    f'({command}) >"$0.partial"; mv "$0.partial" "$0"',
                    path,
                )
        return path

    return get
