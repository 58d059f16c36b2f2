"""What a release has promised to keep: its public names, and the files that it wrote."""

import re

import yaml

from .fakes import nccl_files
from .harness import CUDA, KERNEL, PROGRAM, TREE

RELEASED = TREE / "tests/released"
# The cache's and the baseline's sample is a build of this.
PROJECT = {
    "k.cu": KERNEL,
    "Makefile": "k.cubin libk.so: k.cu\n"
    "\tnvcc -arch=sm_80 -cubin k.cu\n"
    "\tnvcc -arch=sm_80 -shared -cudart shared -Xcompiler -fPIC k.cu -o libk.so\n",
}
CONFIG = f"""
    cuda-version: {CUDA}
    arch: [80]
    env: {{NAME: value}}
    build: {{before: [touch before], jobs: 1}}
    cache: {{size: 1G}}
    verify:
      gpu: "off"
      budgets: [{{kernel: "fill*", registers: 32, spills: 0}}]
      tests: [{{name: host, run: test "$NAME" = value -a -f libk.so, gpus: 0, timeout: 1m}}]
"""


def fields_of(value, path=""):
    """The paths of an object's fields, less the keys that are data."""
    if isinstance(value, list):
        return {field for each in value for field in fields_of(each, path)}
    if not isinstance(value, dict) or path.endswith(("env.", "reasons.", "components.")):
        return set()
    return {
        field
        for name, each in value.items()
        for field in (path + name, *fields_of(each, f"{path}{name}."))
    }


def keys_of(schema, path=""):
    """The keys and the choices that a JSON Schema allows."""
    keys = {f"{path}={choice}" for choice in schema.get("enum", [])}
    for name, each in schema.get("properties", {}).items():
        keys |= {f"{path}.{name}", *keys_of(each, f"{path}.{name}")}
    for each in (*schema.get("anyOf", []), *schema.get("oneOf", []), schema.get("items", {})):
        keys |= keys_of(each, path) if each else set()
    return keys


def names_of_the_command_line(ci):
    action = yaml.safe_load((PROGRAM.parents[2] / "action.yml").read_text())
    return {
        "commands": set(re.findall(r"(?m)^  (?!eval)([a-z]+) ", ci("--help").out)),
        "flags": set(re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+)", ci("run", "--help-all").out)),
        "config keys": keys_of(ci("schema").json),
        "inputs": set(action["inputs"]),
        "outputs": set(action["outputs"]),
    }


def names_of_a_step(index, step):
    index.add("nvidia-nccl-cu13", "2.28.3", nccl_files("2.28.3"))
    header = "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 14\n#define CUDNN_PATCHLEVEL 0\n"
    files = {"include/cudnn.h": "", "include/cudnn_version.h": header, "lib/libcudnn.so.9": ""}
    index.add("nvidia-cudnn-cu13", "9.14.0.64", files)
    inputs = {"stages": "setup", "components": "cublas,cudnn,nccl", "arch": "80"}
    prepared, run = step("prepare", inputs), step("run", inputs)
    # The manual does not show the launcher's own.
    variables = {name for name in run.exported if not name.startswith("CUDA_CI_LAUNCHER_")}
    return {"variables": variables, "step outputs": {*prepared.outputs, *run.outputs}}


def names_of_the_report(gpu):
    gpu.write(PROJECT)
    words = ("run", "--json", "--arch", "80", "--verify-tests", '"$LAUNCH" _Z4fillPi')
    reports = [gpu(*words, "--verify-save-baseline", "b.json", status=None).json]
    reports.append(gpu(*words, "--verify-baseline", "b.json", status=None).json)
    reports.append(gpu(*words, "--build-command", "false", status=1).json)
    return {"JSON fields": fields_of(reports)}
