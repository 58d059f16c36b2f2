"""What tests see of the GPUs that they lease, and how they get along with frameworks."""

import json
import shutil

import pytest
from support.harness import BUILD, PYTHON, TOOLS, wait_until

LAUNCH_FROM_PYTHON = """
import ctypes, os, pytest
driver = ctypes.CDLL("libcuda.so.1")

def gpu_count():
    count = ctypes.c_int()
    driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value

def launch(name):
    kernel = ctypes.c_void_p()
    driver.cuInit(0)
    driver.cuModuleGetFunction(ctypes.byref(kernel), None, name.encode())
    driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
"""


@pytest.fixture
def suite(jit):
    """Runs the given tests with pytest on two GPUs."""
    jit.env.update(
        CUDA_CI_PYTHON=TOOLS / "main", CUDA_CI_VERIFY_TESTS="pytest", STAND_IN_GPUS="90,90"
    )

    def run(tests, *words, **options):
        jit.write({"test_a.py": LAUNCH_FROM_PYTHON + tests})
        found = jit("verify", *words, **options).tests()
        return {name.partition("::test_")[2]: test for name, test in found.items()}

    return run


def test_a_project_that_asks_for_xdist_gets_each_tests_own_result(suite, jit):
    jit.write({"pytest.ini": "[pytest]\naddopts = -n 2\n"})
    tests = """
@pytest.mark.parametrize("n", range(8))
def test_n(n):
    launch(f"k{n}")
    assert n != 5 and "PYTEST_XDIST_WORKER" not in os.environ
"""
    assert {name: (t["status"], t["kernels"]) for name, t in suite(tests, status=1).items()} == {
        f"n[{n}]": ("failed" if n == 5 else "passed", [f"k{n}"]) for n in range(8)
    }


def test_pytest_lists_a_test_with_the_gpus_that_it_then_gets(suite):
    tests = """
@pytest.mark.parametrize("device", range(gpu_count()))
def test_each(device): launch("k")

@pytest.mark.parametrize("count", [gpu_count()])
def test_count(count): assert count == gpu_count()

@pytest.mark.gpus(2)
@pytest.mark.parametrize("device", range(gpu_count()))
def test_pair(device): launch("k")
"""
    found = suite(tests)
    assert {name for name, test in found.items() if test["status"] == "passed"} == {
        "each[0]",
        "count[1]",
        "pair[0]",
        "pair[1]",
    }
    assert "@pytest.mark.gpus" in found["each[1]"]["message"]


def test_a_test_gets_the_number_that_nvml_gives_its_gpu(jit):
    """The inherited 0 is the fastest GPU, which is the last on the bus."""
    ask = "import os; assert os.environ['CUDA_DEVICE_ORDER'] == 'PCI_BUS_ID'; print(int(os.environ['CUDA_VISIBLE_DEVICES']))"
    jit.write({"ask.py": ask})
    test = f'{TOOLS}/main/bin/python ask.py >number; "$LAUNCH" k'
    env = {"STAND_IN_GPUS": "75,80,90", "CUDA_VISIBLE_DEVICES": "0"}
    assert jit("verify", "--verify-tests", test, env=env).json["gpus"][0]["name"] == "Stand-in 90"
    assert (jit.project / "number").read_text() == "2\n"


def test_a_gpu_in_exclusive_mode_has_one_slot_and_the_preflight_waits_for_it(jit, tmp_path):
    jit.env.update(STAND_IN_EXCLUSIVE=tmp_path, CUDA_CI_VERIFY_SLOTS=4)
    tests = [{"name": f"t{i}", "run": 'touch started; "$LAUNCH" slow slow'} for i in range(6)]
    first = jit.start("verify", "--verify-tests", json.dumps(tests))
    wait_until((jit.project / "started").exists)
    jit("verify", "--verify-tests", '"$LAUNCH" k', "--build-dir", "other")
    assert (first.communicate()[1].count("Verdict: passed"), first.returncode) == (1, 0)


@pytest.mark.parametrize(("slots", "preallocates"), [(2, False), (1, True)])
def test_jax_takes_no_memory_in_advance_on_a_shared_gpu(jit, slots, preallocates):
    ask = "from jaxlib import xla_client as x; print(x.generate_pjrt_gpu_plugin_options().get('preallocate', True))"
    jit.write({"ask.py": ask})
    test = f'{PYTHON}/bin/python ask.py >answer; "$LAUNCH" k'
    jit("verify", "--verify-slots", slots, "--verify-tests", test)
    assert (jit.project / "answer").read_text() == f"{preallocates}\n"


def test_the_recorder_uses_the_cupti_that_a_framework_has_loaded(suite, tmp_path):
    shutil.copy(BUILD / "tests/libcupti.so", tmp_path / "libcupti.so.12")
    tests = f"""
def test_one_copy():
    ctypes.CDLL("{tmp_path}/libcupti.so.12")
    launch("k")
    assert len({{line.split()[-1] for line in open("/proc/self/maps") if "libcupti" in line}}) == 1
"""
    assert suite(tests)["one_copy"]["kernels"] == ["k"]


def test_verify_env_switches_the_recorder_off(jit):
    test = 'test -z "$CUDA_INJECTION64_PATH"; "$LAUNCH" k'
    result = jit(
        "verify", "--verify-tests", test, "--verify-env", "CUDA_INJECTION64_PATH=", status=1
    )
    assert [result.check(name)["verdict"] for name in ("tests", "launches")] == [
        "passed",
        "not-verified",
    ]
    result.says("since the settings set CUDA_INJECTION64_PATH")


def test_the_self_test_needs_no_project_and_prints_a_table(gpu):
    table = gpu("doctor", "--gpu-self-test").out
    rows = [[cell.strip() for cell in line.split("|")[1:3]] for line in table.splitlines()]
    assert [row[0] for row in rows if "passed" in row] == [
        "gpu",
        "launches",
        "memcheck",
        "racecheck",
        "initcheck",
        "synccheck",
    ]
    assert "Stand-in 90" in table
    assert not list(gpu.project.iterdir())


@pytest.mark.parametrize(
    ("env", "row"),
    [
        ({"LD_LIBRARY_PATH": None}, "gpu | not-verified | no NVIDIA driver"),
        ({"STAND_IN_CUPTI_BUSY": 1}, "launches | not-verified"),
        ({"STAND_IN_SANITIZER": "blind"}, "racecheck | not-verified"),
        ({"STAND_IN_SANITIZER": "unsupported"}, "Device not supported"),
    ],
)
def test_the_self_test_says_what_this_runner_cannot_do(gpu, env, row):
    assert row in gpu("doctor", "--gpu-self-test", env=env, status=4).out
    assert (
        gpu("doctor", "--gpu-self-test", "--json", env=env, status=4).json["verdict"]
        == "not-verified"
    )
