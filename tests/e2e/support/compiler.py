"""Single compiles, outside a build."""

import subprocess
from pathlib import Path

from support.harness import TOOLS

CCACHES = {"debian": Path("/usr/bin/ccache"), "conda-forge": TOOLS / "main/bin/ccache"}


class Compiler:
    """Calls the launcher as a build would, and tells what became of each call."""

    def __init__(self, ci, *words):
        self.folder, self.log = ci.project, ci.project.parent / "compiles"
        self.env = {**ci.environment(*words), "CUDA_CI_LAUNCHER_LOG": str(self.log)}

    def call(self, *command, env=None):
        self.log.write_text("")
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        done.outcomes = [
            {"1:0": "hit", "1:1": "miss", "1:2": "uncacheable"}[line[:3]]
            for line in self.log.read_text().splitlines()
        ]
        return done

    def outcome(self, *command, env=None):
        done = self.call(*command, env=env)
        assert done.returncode == 0, done.stderr
        return " ".join(done.outcomes)
