"""What a run says of the kernels that changed since a baseline."""

import json

from support.act import Act
from support.harness import TREE, commit, git
from support.samples import SPILLING

TWO = "".join(
    f'extern "C" __global__ void {name}(int* p) {{ *p = {name.upper()}; }}\n'
    for name in ("one", "two")
)


def test_a_pull_request_is_compared_with_its_base_with_no_config(real, tmp_path):
    makefile = "libk.so: k.cu\n\tnvcc -arch=sm_80 -shared -Xcompiler=-fPIC -DNAME=n k.cu -o $@\n"
    act = Act(real).workflow(gpu="off")

    def run(event, size, **fields):
        real.write({"k.cu": f"#define SIZE {size}\n{SPILLING}", "Makefile": makefile})
        (tmp_path / "event").write_text(
            json.dumps({"repository": {"default_branch": "main"}, **fields})
        )
        return act(event, "--eventpath", tmp_path / "event", "--defaultbranch", "main")

    assert "no run on the default branch has saved a baseline yet" in run(
        "push", 4, ref="refs/heads/main"
    )
    base = git(real.project, "rev-parse", "HEAD")
    assert "**5 of 7 kernels changed" in run("push", 5, ref="refs/heads/main", before=base)
    git(real.project, "reset", "--hard", base)
    workflow = real.project / ".github/workflows/cuda-ci.yml"
    workflow.write_text(workflow.read_text().replace('"push"', '"pull_request"'))

    log = run("pull_request", 96, number=1)
    assert f"**5 of 7 kernels changed** since {base[:10]}" in log
    assert "Instructions of slightly on sm_80" in log
    assert "file=k.cu,line=3::work<" in log
    assert "has no baseline" not in log
    unsaved = git(real.project, "rev-parse", "HEAD")
    log = run("pull_request", 4, number=1)
    assert f"the base, {unsaved[:10]}, has no baseline, so this compares with {base[:10]}" in log
    assert "**no device code changed**" in log


def test_the_base_of_a_shallow_merge_is_its_first_parent(fake, step, tmp_path):
    base, merge = commit(fake.write({"Makefile": ""})), commit(fake.project)
    git(tmp_path, "clone", "--depth", "1", fake.project.as_uri(), "clone")
    fake.project = tmp_path / "clone"
    outputs = step(
        "prepare", {"gpu": "off"}, GITHUB_REF="refs/pull/1/merge", GITHUB_SHA=merge
    ).outputs
    assert base in outputs["baseline-restore-keys"].split()[0]
    assert "baseline-key" not in step("prepare", {"gpu": "off"}, GITHUB_REF="refs/tags/v1").outputs


def test_changed_kernels_that_no_test_launched_are_named_and_gated_and_their_tests_go_first(gpu):
    tests = [
        {"name": name, "run": f'echo {name} >>order; "$LAUNCH" {kernel}'}
        for name, kernel in (("a", "one"), ("b", "one"), ("c", "two"))
    ]
    gpu.write({"k.cu": TWO, "cuda-ci.yml": json.dumps({"verify": {"tests": tests, "slots": 1}})})

    def run(two, *words, status=0):
        gpu.write({"order": ""})
        command = f"nvcc -arch=sm_90 -c k.cu -DONE=1 -DTWO={two}"
        return gpu(
            "run",
            "--json",
            "--build-command",
            command,
            *words,
            status=status,
            env={"STAND_IN_GPUS": "90"},
        )

    gate = ("--verify-min-changed-coverage", "100%")
    assert (
        run(2, *gate, "--verify-save-baseline", "b.json", status=1).check("changed-coverage")[
            "verdict"
        ]
        == "not-verified"
    )
    result = run(3, *gate, "--verify-baseline", "b.json")
    assert (gpu.project / "order").read_text().split() == ["c", "a", "b"]
    assert (
        result.check("changed-coverage")["summary"]
        == "tests launched 1 of 1 changed or added kernels"
    )
    result = run(3, *gate, "--verify-baseline", "b.json", "--verify-only", "a", status=1)
    assert (
        result.json["kernel-changes"]["unlaunched"],
        result.check("changed-coverage")["verdict"],
    ) == (["two"], "failed")
    run(3, "--verify-baseline", "b.json", "--verify-only", "a").says(
        "no test launched the changed kernel two"
    )
    old = run(3, "--verify-baseline", TREE / "tests/released/385aeb0/baseline.json")
    assert (old.json["verdict"], old.json["kernel-changes"]["compared"]) == ("passed", False)
