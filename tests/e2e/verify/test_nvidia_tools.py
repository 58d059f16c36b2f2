"""NVIDIA's real ptxas, cuobjdump, compute-sanitizer and CUPTI, as far as they go with no GPU."""

import html
import json
import re
from pathlib import Path

import pytest
from support.harness import CUDA, KERNEL, TREE, make_cuda_ci

RELEASES = [CUDA, *(pytest.param(f"13.{n}", marks=pytest.mark.slow) for n in range(1, 6))]
TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
# What must be left of each canary in the machine code, in this order.
FAULTS = {
    "memcheck": r"\bSTG?\b",
    "racecheck": r"\bSTS?\b.*\bLDS?\b",
    "initcheck": r"\bLDG?\b.*\bSTG?\b",
    "synccheck": r"\bWARPSYNC\b",
}


@pytest.fixture(scope="module")
def manuals_records(tmp_path_factory):
    """The sample reports in the manual that comes with the newest sanitizer, each as its lines."""
    ci = make_cuda_ci(tmp_path_factory.mktemp("manual"))
    root = ci("setup", "--json", "--cuda-version", "13.4", "--components", "sanitizer").json[
        "cuda-path"
    ]
    page = next(Path(root).glob("**/ComputeSanitizer/index.html")).read_text()
    text = html.unescape(re.sub("<[^>]*>", "", page))
    lines = "\n".join(line[10:] for line in text.splitlines() if line.startswith("========="))
    return re.findall(r"^\S.*(?:\n  .*)*", lines, re.MULTILINE)


@pytest.mark.parametrize("release", RELEASES)
def test_each_canarys_fault_survives_ptxas_on_every_architecture(ci, release):
    ci.env.update(CUDA_CI_CUDA_VERSION=release, CUDA_CI_COMPONENTS="cuobjdump nvdisasm")
    ci.write({"trial.ptx": ci("__gpu", "ptx").out})
    architectures = ci.script("nvcc --list-gpu-code").out.split()
    assert {"sm_75", "sm_89", "sm_120"} <= set(architectures)
    # The driver is asked not to optimise the barrier's kernel, and may not listen.
    script = "ptxas -O{0} -arch={1} trial.ptx -o k.cubin; cuobjdump -sass k.cubin"
    for level, arch in ((level, arch) for level in (0, 3) for arch in architectures):
        code = dict(
            re.findall(
                r"Function : cuda_ci_(\w+)(.*?)(?=Function :|\Z)",
                ci.script(script.format(level, arch)).out,
                re.DOTALL,
            )
        )
        for tool, fault in FAULTS.items():
            assert re.search(fault, code[tool], re.DOTALL), (tool, arch, level)
        assert not re.search(r"\bBAR\b", code["racecheck"])


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_gets_tools_that_run(jit, release):
    jit.write({"k.cu": KERNEL})
    jit.env.update(CUDA_CI_SOURCE="wheels", CUDA_CI_CUDA_VERSION=release, STAND_IN_DRIVER=13090)
    words = ("--build-command", "nvcc -arch=sm_90 -cubin k.cu", "--verify-tests", '"$LAUNCH" k')
    result = jit("run", *words, "--verify-sanitizers", "all", status=4)
    assert [kernel["name"] for kernel in result.json["kernels"]] == ["fill"]
    # The real CUPTI loads and has the interface, and only then finds that the driver is none.
    # That of 13.2 crashes on finding so, also when it is called from any other program.
    cause = "it ended with signal" if release == "13.2" else "cuptiSubscribe failed with error"
    assert cause in result.check("launches")["summary"]
    assert {result.check(tool)["verdict"] for tool in TOOLS} == {"not-verified"}
    logs = [log.read_text() for log in (jit.project / "build/cuda-ci").glob("*/sanitizer/*.log")]
    assert [log.startswith("========= COMPUTE-SANITIZER") for log in logs] == [True] * 4
    assert not any("couldn't find exit code" in log for log in logs)


def test_a_lock_that_pins_a_broken_sanitizer_still_gets_one_that_works(jit):
    jit.env.update(CUDA_CI_SOURCE="wheels", CUDA_CI_CUDA_VERSION=CUDA)
    jit("lock")
    lock = jit.project / "cuda-ci.lock"
    assert "sanitizer_api-13.0.85" in lock.read_text()
    jit.env["CUDA_CI_VERIFY_SANITIZERS"] = "memcheck"
    jit("verify", status=4).says("sanitizer 13.0.85 does not work", "run `cuda-ci lock`")
    jit("lock")
    assert "sanitizer_api-13.0.85" not in lock.read_text()
    assert "does not work" not in jit("verify", status=4).err


@pytest.mark.parametrize("release", RELEASES)
def test_the_recorders_view_of_cupti_matches_its_headers(ci, release):
    checks = [
        f"offsetof(CallbackData, {ours}) == offsetof(CUpti_CallbackData, {theirs})"
        for ours, theirs in {
            "site": "callbackSite",
            "function_name": "functionName",
            "result": "functionReturnValue",
            "symbol_name": "symbolName",
        }.items()
    ]
    checks += [
        "k_api_exit == CUPTI_API_EXIT",
        "k_driver_domain == CUPTI_CB_DOMAIN_DRIVER_API",
        "k_runtime_domain == CUPTI_CB_DOMAIN_RUNTIME_API",
    ]
    source = '#include <cupti.h>\n#include "recorder/main.cpp"\n'
    ci.write({"layout.cpp": source + "".join(f"static_assert({each});\n" for each in checks)})
    command = (
        f"g++ -std=c++20 -fsyntax-only -M -MF used -I{TREE}/src -I$CUDA_PATH/include layout.cpp"
    )
    ci.script(
        f"{command}; {command.replace('-M -MF used', '')}; grep -q $CUDA_PATH/include/cupti.h used",
        "--cuda-version",
        release,
        "--components",
        "cupti",
    )


def test_every_sample_in_the_sanitizers_manual_is_read_and_none_passes(jit, manuals_records):
    faults = [
        record
        for record in manuals_records
        if re.search(r"\n +(at |and |Saved host|\w+ Thread)", record)
    ]
    assert len(faults) >= 15
    tests = [
        {"name": str(i), "run": '"$LAUNCH" k', "env": {"STAND_IN_SANITIZER_SAYS": record}}
        for i, record in enumerate(faults)
    ]
    jit.write({"cuda-ci.yml": json.dumps({"verify": {"tests": tests, "sanitizers": "memcheck"}})})
    result = jit("verify", status=1)
    assert [
        faults[int(name)]
        for name, test in result.tests("memcheck").items()
        if test["status"] != "failed"
    ] == []
    details = "\n".join(result.check("memcheck")["details"])
    for fault in faults:
        if place := re.search(r"(?:at|Frame:) ?\S.*\+0x\w+ in \S*?([\w.]+\.cu:\d+)", fault):
            assert place[1] in details, fault
