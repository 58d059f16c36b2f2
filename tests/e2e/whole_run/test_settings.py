"""A setting has the same effect wherever it comes from. The unit tests try each of the table's."""

import json
import signal

import pytest
from support.fakes import sha256
from support.harness import cmake_project, wait_until, write


@pytest.fixture
def bundle(fake, tmp_path):
    """The project is then another, empty folder."""
    fake.write({"cuda-ci.yml": "build: {jit: true}\nverify: {gpu: optional, junit: out/junit.xml}"})
    fake("build", "--build-bundle", tmp_path / "b.tar")
    fake.project = write(tmp_path / "elsewhere", {"empty": ""})
    return tmp_path / "b.tar"


@pytest.mark.parametrize("caller", ["run", "verify", "action"])
def test_a_bundles_config_is_applied_whole(fake, step, bundle, caller):
    if caller == "action":
        for name in ("prepare", "run"):
            step(name, {"build-prebuilt": str(bundle)})
    else:
        fake(caller, "--build-prebuilt", bundle)
        fake(caller, "--build-prebuilt", bundle, "--gpu", "required", status=4)
    assert "<testsuite" in (fake.project / "out/junit.xml").read_text()


def test_a_local_bundle_can_be_pinned(fake, bundle):
    fake("verify", "--build-prebuilt", f"{bundle}#sha256={sha256(bundle.read_bytes())}")
    fake("verify", "--build-prebuilt", f"{bundle}#sha256={'0' * 64}", status=3).says("SHA-256")


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_a_config_may_have_any_line_ends_and_merge_keys(fake, end):
    lines = ["# ours", "env: &shared", "  A: a", "  B: b", "verify:", "  env: {<<: *shared, B: c}"]
    lines += ["  tests: [{run: test $A$B = ac, gpus: 0}]"]
    (fake.project / "cuda-ci.yml").write_bytes(end.join(lines).encode())
    assert (
        fake("run", "--build-jit", "--gpu", "off", "--json").check("tests")["verdict"] == "passed"
    )


def test_a_size_without_its_unit_is_refused(fake):
    fake.write({"cuda-ci.yml": "cache: {size: 5}"})
    fake("setup", status=2).says("cuda-ci.yml:1", "write 5G or 5M")


def test_offline_finds_a_release_however_it_was_asked_for(fake):
    root = fake("setup", "--json", "--cuda-version", "13.0").json["cuda-path"]
    for version in ("13.0.2", "13", "13.0"):
        assert (
            fake("setup", "--json", "--offline", "--cuda-version", version).json["cuda-path"]
            == root
        )
    fake("setup", "--offline", "--cuda-version", "13.0.1", status=3)
    fake("setup", "--offline", "--components", "cublas", status=3)


def test_a_preset_that_inherits_itself_is_refused(fake):
    presets = {"version": 3, "configurePresets": [{"name": "p", "inherits": ["p", "p"]}]}
    fake.write(
        {"CMakeLists.txt": cmake_project("", "NONE"), "CMakePresets.json": json.dumps(presets)}
    )
    fake("build", "--build-preset", "p", status=2).says("p inherits from itself")


def test_a_crash_exits_70_and_says_where_to_report_it(fake):
    build = fake.start("build", "--build-command", "touch began; sleep 2")
    wait_until((fake.project / "began").exists)
    build.send_signal(signal.SIGSEGV)
    assert "/issues" in build.communicate()[1]
    assert build.returncode == 70
