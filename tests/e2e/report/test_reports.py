"""Whatever a test prints stays text."""

import json
import re
from xml.etree import ElementTree as ET

import pytest

HOSTILE = r"""printf '::error::forged\n ##[set-output name=x]y\n]]></failure></pre></details>\n\n# [link](x) \0\033[31m\377'; false"""


@pytest.fixture
def on_github(gpu, tmp_path):
    gpu.env.update(
        CUDA_CI_BUILD_JIT="true",
        GITHUB_ACTIONS="true",
        GITHUB_WORKSPACE=gpu.project,
        GITHUB_STEP_SUMMARY=tmp_path / "summary",
        CUDA_CI_VERIFY_JUNIT="out/junit.xml",
    )
    return gpu


def live_lines(log):
    """The lines in which the runner would look for workflow commands."""
    token = None
    for line in log.splitlines():
        if token is None and line.startswith("::stop-commands::"):
            token = line.rpartition("::")[2]
        elif token is None:
            yield line
        elif line == f"::{token}::":
            token = None
    assert token is None


def test_output_and_names_issue_no_command_and_break_no_format(on_github):
    name = '<b>|"x"\n::warning::named'
    result = on_github(
        "run",
        "--json",
        "--build-before",
        HOSTILE + " || true",
        "--verify-tests",
        json.dumps([{"name": name, "run": HOSTILE}]),
        status=1,
    )
    commands = list(live_lines(result.err))
    assert commands
    assert all(re.match("::(error|warning) title=cuda-ci::", line) for line in commands)
    assert "::error::forged" in result.tests()[name]["output"]

    junit = ET.parse(on_github.project / "out/junit.xml")
    assert junit.find("testsuite[@name='tests']/testcase").get("name") == name
    assert "]]></failure>" in junit.find(".//failure").text
    properties = {each.get("name"): each.get("value") for each in junit.iter("property")}
    assert (properties["verdict"], properties["gpu"], properties["driver"]) == (
        "failed",
        "1 x Stand-in 90 (sm_90)",
        "for CUDA 13.0",
    )

    summary = on_github.env["GITHUB_STEP_SUMMARY"].read_text()
    assert summary.startswith("## cuda-ci: failed")
    assert summary.count("</details>") == summary.count("<details>") == 1
    assert "\n# " not in summary
    assert "<b>" not in summary
    assert "cuda-ci verify " in summary


def test_what_is_not_verified_is_skipped_in_junit_and_a_warning_on_github(on_github):
    result = on_github(
        "run", "--gpu", "optional", "--verify-tests", "true", env={"LD_LIBRARY_PATH": None}
    )
    result.says("::warning title=cuda-ci::gpu is not-verified")
    assert (
        ET.parse(on_github.project / "out/junit.xml").find(
            "testsuite[@name='tests']/testcase/skipped"
        )
        is not None
    )


def test_the_summary_and_the_annotations_stay_within_githubs_limits(on_github):
    tests = [{"name": f"t{i}", "run": "yes '<&>' | head -c 99999; false"} for i in range(150)]
    result = on_github("verify", "--verify-tests", json.dumps(tests), status=1)
    assert 500_000 < on_github.env["GITHUB_STEP_SUMMARY"].stat().st_size < 2**20
    assert len(list(live_lines(result.err))) <= 10


def test_a_test_that_prints_gigabytes_costs_bounded_memory(on_github):
    limit = ["prlimit", f"--data={100 * 2**20}", f"--stack={2**20}"]
    result = on_github(
        "verify",
        "--json",
        "--verify-tests",
        "head -c 2G /dev/zero; echo the end; false",
        prefix=limit,
        env={"MALLOC_ARENA_MAX": 1},
        status=1,
    )
    assert result.check("tests")["tests"][0]["output"].endswith("the end\n")


def test_a_secret_variable_is_masked_in_every_report(on_github):
    result = on_github(
        "run",
        "--json",
        "--env",
        "HF_TOKEN=hunter2",
        "--build-before",
        "echo $HF_TOKEN",
        "--verify-tests",
        "echo $HF_TOKEN; false",
        status=1,
    )
    written = (
        on_github.env["GITHUB_STEP_SUMMARY"].read_text()
        + (on_github.project / "out/junit.xml").read_text()
    )
    assert "hunter2" not in result.out + result.err + written
    assert "***" in written
