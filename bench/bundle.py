"""Verifying a bundle of many files, beside tar, which only unpacks it."""

from __future__ import annotations

from functools import partial

from measure import DATA, PROGRAM, Run, best_of, fresh, heading, row, run

CONFIG = "build: {jit: true}\nverify: {gpu: 'off', tests: [{run: test -f 0/0, gpus: 0}]}\n"


def read_bundle(count: int) -> dict[str, Run]:
    """Time both on a project of small files, each in an empty folder."""
    project, bundle = fresh(DATA / "bundle/project"), DATA / "bundle/build.tar.zst"
    for number in range(count):
        folder = project / str(number // 100)
        folder.mkdir(exist_ok=True)
        (folder / str(number)).write_text(str(number))
    (project / "cuda-ci.yml").write_text(CONFIG)
    run([PROGRAM, "build", "--build-bundle", bundle], project)

    def elsewhere(*command: object) -> Run:
        return run(command, fresh(DATA / "bundle/elsewhere"))

    return best_of(
        3,
        {
            "ours": partial(elsewhere, PROGRAM, "verify", "--build-prebuilt", bundle),
            "tar": partial(elsewhere, "tar", "-xf", bundle),
        },
    )


small, large = read_bundle(10_000), read_bundle(100_000)
heading("Files in a bundle")
row("10,000", small["ours"].seconds, ("tar", small["tar"].seconds))
row("100,000", large["ours"].seconds, ("tar", large["tar"].seconds))
row("100,000", large["ours"].seconds, ("our 10,000:", small["ours"].seconds), "11")
