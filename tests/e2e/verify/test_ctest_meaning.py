"""One suite under the real ctest and under cuda-ci: each test must see the same, and end the same."""

import random
import re
import shutil
import xml.etree.ElementTree as ET

import pytest
from support.harness import TOOLS, is_alive, shell

CMAKE = TOOLS / "cmake/bin"
# These add to CDash's report, or place a test among the cores, and cuda-ci leaves them alone.
WITHOUT_EFFECT = "ATTACHED_FILES a ATTACHED_FILES_ON_FAIL a MEASUREMENT a=1 PROCESSOR_AFFINITY ON"
HOLDS = "mkdir $SEEN/../held && sleep 0.1 && rmdir $SEEN/../held"
RESOURCES = '{"version": {"major": 1, "minor": 0}, "local": [{"nics": [{"id": "0", "slots": 4}]}]}'
# By name, a script whose output is what the test saw, and its properties.
TESTS = {
    "stop": ("kill $(cat pid); rm pid", "FIXTURES_CLEANUP server"),
    "client": ("sleep 0.3; kill -0 $(cat pid) && cat ticks", "FIXTURES_REQUIRED server"),
    "serve": (
        "(sleep 0.1; echo up >ticks; exec sleep 60) >/dev/null 2>&1 3>&- & echo $! | tee ../last >pid",
        "FIXTURES_SETUP server",
    ),
    "broken": ("false", "FIXTURES_SETUP lost"),
    "orphan": ("true", "FIXTURES_REQUIRED lost"),
    "tidy": ("true", "FIXTURES_CLEANUP lost"),
    "skipped_set_up": ("exit 9", "FIXTURES_SETUP skipped SKIP_RETURN_CODE 9"),
    "after_skipped": ("true", "FIXTURES_REQUIRED skipped"),
    "disabled_set_up": ("false", "FIXTURES_SETUP disabled DISABLED ON"),
    "after_disabled": ("true", "FIXTURES_REQUIRED disabled"),
    "second": ("cat first; rm first", "DEPENDS first COST 9"),
    "first": ("sleep 0.1; echo 1 >first; false", "LABELS some"),
    "place": ("pwd", "WORKING_DIRECTORY /usr"),
    "no_place": ("true", "WORKING_DIRECTORY /no/such/folder"),
    "has_file": ("true", "REQUIRED_FILES CMakeCache.txt"),
    "lacks_file": ("true", "REQUIRED_FILES missing"),
    "lock_1": (HOLDS, "RESOURCE_LOCK held"),
    "lock_2": (HOLDS, "RESOURCE_LOCK held PROCESSORS 64"),
    "serial": (HOLDS, "RUN_SERIAL ON"),
    "slow": ("sleep 30", "TIMEOUT 0.5"),
    "slow_and_meant_to_fail": ("sleep 30", "TIMEOUT 0.5 WILL_FAIL ON"),
    "reprieved": ("echo go >&3; sleep 2", "TIMEOUT 1 TIMEOUT_AFTER_MATCH [[30;go]]"),
    "hurried": ("echo go >&3; sleep 30", "TIMEOUT_AFTER_MATCH [[0.5;go]]"),
    "warned": (
        "trap 'echo warned; exit' USR1; while :; do sleep 0.1; done",
        "TIMEOUT 0.5 TIMEOUT_SIGNAL_NAME SIGUSR1 TIMEOUT_SIGNAL_GRACE_PERIOD 5",
    ),
    "describe": (
        f"echo '{RESOURCES}' >nics.json",
        'FIXTURES_SETUP nics GENERATED_RESOURCE_SPEC_FILE "${CMAKE_BINARY_DIR}/nics.json"',
    ),
    "allocated": (
        "env | grep ^CTEST_RESOURCE | sort",
        "FIXTURES_REQUIRED nics RESOURCE_GROUPS 2,nics:2",
    ),
    "bad_modification": ("true", "ENVIRONMENT_MODIFICATION A=sett:1"),
    "ignored": ("true", WITHOUT_EFFECT),
}
OPERATIONS = ["set", "unset", "reset"] + [
    f"{kind}_{side}"
    for kind in ("string", "path_list", "cmake_list")
    for side in ("append", "prepend")
]
JUDGES = [
    "WILL_FAIL ON",
    "SKIP_RETURN_CODE 3",
    *(
        f"{kind}_REGULAR_EXPRESSION [[{kind.lower()}ed;^never$]]"
        for kind in ("PASS", "FAIL", "SKIP")
    ),
]


def random_tests(choices, count):
    for number in range(count):
        given = [f"{name}={choices.choice(['', 'e'])}" for name in choices.sample("ABC", 2)]
        changes = [
            f"{choices.choice('ABC')}={choices.choice(OPERATIONS)}:{choices.choice(['', 'x', 'y'])}"
            for _ in range(3)
        ]
        words = " ".join(choices.sample(["passed", "failed", "skiped", "other"], 2))
        end = choices.choice(["exit 0", "exit 0", "exit 1", "exit 3", "kill -ABRT $$"])
        properties = [
            f"ENVIRONMENT [[{';'.join(given[: choices.randrange(3)])}]]",
            f"ENVIRONMENT_MODIFICATION [[{';'.join(changes)}]]",
            *choices.sample(JUDGES, choices.randrange(3)),
        ]
        script = f"env | grep '^[ABC]=' | sort; echo {words} >&3; {end}"
        yield f"random_{number}", (script, " ".join(properties))


def test_the_suite_has_every_property_that_ctest_documents():
    manual = shell(CMAKE / "cmake", "--help-manual", "cmake-properties")
    section = manual.split("Properties on Tests")[-1].split("Properties on Source Files")[0]
    documented = set(re.findall(r"(?m)^([A-Z_]+)\n-+$", section))
    used = " ".join([*(each for _, each in TESTS.values()), *JUDGES, "ENVIRONMENT"])
    assert len(documented) > 20
    assert documented - set(used.split()) == set()


@pytest.mark.parametrize("count", [60, pytest.param(1000, marks=pytest.mark.slow)])
def test_each_test_sees_the_same_and_ends_the_same(gpu, tmp_path, count):
    tests = {**TESTS, **dict(random_tests(random.Random(count), count))}
    lines = ["cmake_minimum_required(VERSION 3.28)", "project(p NONE)", "enable_testing()"]
    for name, (script, properties) in tests.items():
        gpu.write({f"{name}.sh": f"exec 3>&1 >$SEEN/{name}\n{script}\n"})
        lines.append(f"add_test(NAME {name} COMMAND sh {gpu.project}/{name}.sh)")
        lines.append(f"set_tests_properties({name} PROPERTIES {properties})")
    gpu.write({"CMakeLists.txt": "\n".join(lines)})
    seen = tmp_path / "seen"
    gpu.env.update(PATH=f"{CMAKE}:/usr/bin:/bin", SEEN=seen, A="inherited")

    def observe(run):
        seen.mkdir()
        statuses = run()
        saw = {path.name: path.read_text() for path in seen.iterdir()}
        shutil.rmtree(seen)
        return {name: (statuses[name], saw.get(name)) for name in tests}

    def under_ctest():
        gpu.script(f"ctest -j4 --test-dir build/cuda-ci --output-junit {tmp_path}/x", status=8)
        for case in ET.parse(tmp_path / "x").iter("testcase"):
            reason = "".join(each.get("message") for each in case.iter("skipped"))
            is_skipped = reason.startswith("SKIP") or case.get("status") == "disabled"
            status = "passed" if case.get("status") == "run" else "failed"
            yield case.get("name"), "skipped" if is_skipped else status

    def under_cuda_ci():
        result = gpu("run", "--build-jit", "--json", status=1)
        return {name: test["status"] for name, test in result.tests().items()}

    ours, theirs = observe(under_cuda_ci), observe(lambda: dict(under_ctest()))
    assert {
        name: (ours[name], theirs[name], tests[name])
        for name in tests
        if ours[name] != theirs[name]
    } == {}
    assert ours["client"] == ("passed", "up\n")
    assert not is_alive((gpu.project / "build/last").read_text())
