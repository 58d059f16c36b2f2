"""Fingerprints of real machine code, through `cuda-ci diff`."""

import json
import random
import re
import zipfile

import pytest
from support.harness import TREE, shell, write
from support.samples import SPILLING

# Each <name> is a number that seeded edits change, and READERS has the kernels that it reaches.
FILES = {
    "shared.cuh": "__device__ float far_away(float);\nextern __constant__ float weights[8];\n",
    "a.cu": """
        #include <cstdio>
        #include "shared.cuh"
        __constant__ float scale = <scale>;
        __constant__ float unused_scalar = <unused>;
        static __device__ int start = <start>;
        __device__ __noinline__ float helper(float x) { return x * <helper> + sinf(x); }
        namespace outer1 { namespace { __global__ void hidden(float* p) { *p = helper(*p) + <hidden>; } } }
        static __global__ void local(float* p) { *p *= scale; }
        __global__ void counts(int* p) { *p = atomicAdd(&start, 1); }
        __global__ void prints(int i) { printf("<text> %d in %s", i, __FILE__); }
        template <int n> __global__ void __launch_bounds__(<bound> * 32) bounded(float* p) { p[n] = n; }
        void host() {
          outer1::hidden<<<1, 1>>>(0); local<<<1, 1>>>(0); counts<<<1, 1>>>(0); prints<<<1, 1>>>(<host>);
          bounded<1><<<1, 1>>>(0);
        }
    """,
    "b.cu": """
        __constant__ float table[8] = {1, 2, <table>};
        __device__ __noinline__ float through(const float* p, int i) { return p[i]; }
        __device__ float twice(float x) { return x * <pointed>; }
        __device__ float negated(float x) { return -x; }
        __device__ float (*functions[2])(float) = {twice, negated};
        __global__ void indexed(float* p) { *p = table[threadIdx.x]; }
        __global__ void generic(float* p, int i) { *p = through(i ? table : p, i); }
        __global__ void indirect(float* p, int i) { *p = functions[i](*p); }
        void use() { indexed<<<1, 1>>>(0); generic<<<1, 1>>>(0, 0); indirect<<<1, 1>>>(0, 0); }
    """,
}
READERS = {
    "scale": {"local"},
    "start": {"counts"},
    "helper": {"hidden"},
    "hidden": {"hidden"},
    "text": {"prints"},
    "bound": {"bounded<1>"},
    "table": {"indexed", "generic"},
    "pointed": {"indirect"},
    "unused": set(),
    "host": set(),
}
ACROSS_FILES = {
    "c.cu": """
        #include "shared.cuh"
        __constant__ float weights[8] = {<weights>};
        __device__ float far_away(float x) { return x + <far>; }
    """,
    "d.cu": """
        #include "shared.cuh"
        __global__ void distant(float* p) { *p = far_away(weights[threadIdx.x]); }
        void reach() { distant<<<1, 1>>>(0); }
    """,
}


def names(changes, kind="changed"):
    return {each["name"].rpartition("::")[2] for each in changes[kind]}


def diff(ci, old, new):
    return ci("diff", old, new, "--json").json["kernel-changes"]


@pytest.fixture
def nvcc(real_root):
    return lambda *words, **options: shell(real_root / "bin/nvcc.real", *words, **options)


@pytest.fixture
def quiet(real, tmp_path):
    """With no disassembler, which most of these tests would only wait for."""
    real.use_program(write(tmp_path, {"nvdisasm": "#!/bin/sh\n"}) / "nvdisasm")
    return real


@pytest.mark.parametrize(
    "flags",
    [
        "-gencode=arch=compute_75,code=[sm_75,sm_86,sm_90,sm_100,sm_120] -Xfatbin=-compress-all",
        "-gencode=arch=compute_80,code=[sm_80,sm_90] -rdc=true -lineinfo",
        "-gencode=arch=compute_80,code=compute_80 -lineinfo -compress-mode=speed",
    ],
    ids=["whole", "relocatable", "ptx"],
)
def test_seeded_edits_change_exactly_the_kernels_that_they_reach(quiet, nvcc, tmp_path, flags):
    chance = random.Random(flags)
    files, readers = dict(FILES), dict(READERS)
    if "rdc" in flags:
        files.update(ACROSS_FILES)
        readers.update(weights={"distant"}, far={"distant"})

    def build(edited):
        """Each time in another folder, under other names and in another order, with new comments."""
        folder = tmp_path / f"checkout{chance.getrandbits(chance.choice([8, 64]))}"
        sources = []
        for name, template in files.items():
            text = "// a comment\n" * chance.randrange(5) + template
            for slot in readers:
                text = text.replace(
                    f"<{slot}>", str(chance.randrange(6, 30) if slot in edited else 5)
                )
            write(folder, {name: text + f"\nstatic int host{chance.getrandbits(16)};\n"})
            sources += [folder / name] * name.endswith(".cu")
        chance.shuffle(sources)
        nvcc(*flags.split(), "-w", "-shared", "-Xcompiler=-fPIC", *sources, "-o", folder / "k.so")
        return folder / "k.so"

    old = build(set())
    assert diff(quiet, old, build({"unused", "host"}))["summary"] == "no device code changed"
    slots = chance.sample(sorted(readers), len(readers))
    # Two edits that reach one kernel would hide each other.
    rounds = [set(), set()]
    for slot in slots:
        first = chance.randrange(2)
        rounds[
            first if all(readers[slot] != readers[each] for each in rounds[first]) else 1 - first
        ].add(slot)
    for edited in rounds:
        changes = diff(quiet, old, build(edited))
        expected = set().union(*(readers[slot] for slot in edited))
        for arch in {each["arch"] for each in changes["changed"]}:
            assert (
                names({"changed": [each for each in changes["changed"] if each["arch"] == arch]})
                == expected
            ), (arch, edited)
        assert len(changes["changed"]) == len(expected) * max(flags.count("sm_"), 1)
        assert changes["added"] == changes["removed"] == []


def test_figures_are_cuobjdumps_and_the_worst_comes_first_with_its_instructions(real):
    real.write({"k.cu": SPILLING})
    real.env.update(CUDA_CI_GPU="off", CUDA_CI_ARCH=90)
    command = "nvcc -arch=sm_90 -shared -Xcompiler=-fPIC k.cu -o libk.so -DSIZE="
    real(
        "run",
        "--build-command",
        command + "4 -DNAME=gone",
        "--verify-save-baseline",
        "old.json",
        "--build-bundle",
        "../old.tar",
    )
    (real.project / "libk.so").rename(old := real.project.parent / "old.so")
    run = real(
        "run",
        "--json",
        "--build-command",
        command + "96 -DNAME=fresh",
        "--verify-baseline",
        "old.json",
    )
    run.says("5 of 6 kernels changed, 1 added, 1 removed", ", and 1 more of work")
    changes = diff(real, old, "libk.so")
    assert [each["template"] for each in changes["changed"]] == ["work"] * 4 + ["slightly"]
    assert (names(changes, "added"), names(changes, "removed")) == ({"fresh"}, {"gone"})
    listed = {each["name"]: each for each in run.json["kernels"]}
    for each in changes["changed"]:
        assert all(
            each["after"][figure] == listed[each["name"]][figure]
            for figure in ("registers", "stack", "shared", "spills")
        )
    worst, last = changes["changed"][0], changes["changed"][-1]
    assert worst["after"]["spills"] > worst["before"]["spills"] == 0
    assert (worst["before"]["occupancy"], worst["after"]["occupancy"]) == (100, 50)
    assert [line[0] for line in last["diff"].splitlines() if line[0] in "-+"] == [
        "-",
        "+",
    ]

    with zipfile.ZipFile(wheel := real.project.parent / "k-1-py3-none-any.whl", "w") as archive:
        archive.write(old, "k/libk.so")
    for other in ("old.json", wheel, "../old.tar"):
        assert diff(real, other, old)["summary"] == "no device code changed"
    assert diff(real, "old.json", "libk.so") == {**run.json["kernel-changes"]}
    assert "slightly on sm_90\n@@" in real("diff", old, "libk.so").out


def test_another_toolchain_and_other_architectures_are_named(quiet, nvcc):
    quiet.write({"k.cu": "__global__ void k(float* p) { *p = sinf(*p); }"})
    for arch in ("80", "90a"):
        nvcc("-cubin", f"-arch=sm_{arch}", "k.cu", "-o", f"{arch}.cubin", cwd=quiet.project)
    quiet.script(
        "nvcc -cubin -arch=sm_80 --use_fast_math k.cu -o later.cubin", "--cuda-version", "13.1"
    )
    changes = diff(quiet, "80.cubin", "later.cubin")
    assert changes["summary"] == "1 of 1 kernel changed, with another toolchain"
    assert "from CUDA 13.0.88 to 13.1" in changes["notes"][0]
    quiet("diff", "80.cubin", "90a.cubin", status=2).says("for sm_80, and the new ones for sm_90a")


def test_what_cannot_be_compared_is_refused(quiet):
    quiet.write(
        {
            "notes.txt": "text",
            "bad.json": json.dumps(
                {"baseline-version": 1, "figures": {}, "code": {"kernels": {"sm_80": {"k": 1}}}}
            ),
        }
    )
    old = TREE / "tests/released/385aeb0/baseline.json"
    for files, message in [
        (["notes.txt"], "takes two files"),
        (["nothing", "notes.txt"], "there is no file"),
        (["notes.txt"] * 2, "is no binary, wheel or baseline"),
        (["/bin/true"] * 2, "neither side holds any"),
        ([old, old], "holds no fingerprints"),
        (["bad.json"] * 2, "sm_80 > k has no fingerprints"),
    ]:
        quiet("diff", *files, status=2).says(message)


# The limits that a GPU reports, from the CUDA Programming Guide: threads and KiB of shared memory.
DEVICES = {
    75: (1024, 64),
    80: (2048, 164),
    86: (1536, 100),
    87: (1536, 164),
    89: (1536, 100),
    90: (2048, 228),
    100: (2048, 228),
    103: (2048, 228),
    110: (1536, 228),
    120: (1536, 100),
}
CALCULATOR = r"""
    #include <cuda_occupancy.h>
    #include <algorithm>
    #include <iostream>
    int main() {
      cudaOccDeviceProp gpu; cudaOccFuncAttributes kernel; cudaOccDeviceState state; cudaOccResult result;
      for (int target, kib, block; std::cin >> target >> gpu.maxThreadsPerMultiprocessor >> kib >> kernel.numRegs >> kernel.sharedSizeBytes >> block;) {
        gpu.computeMajor = target / 10; gpu.computeMinor = target % 10;
        gpu.maxThreadsPerBlock = kernel.maxThreadsPerBlock = 1024; gpu.warpSize = 32; gpu.numSms = 1;
        gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
        gpu.sharedMemPerBlock = 49152; gpu.sharedMemPerMultiprocessor = kib * 1024;
        gpu.reservedSharedMemPerBlock = target >= 80 ? 1024 : 0;
        gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;
        int best = 0;
        for (int size = block ? block : 32; size <= (block ? block : 1024); size += 32) {
          if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &kernel, &state, size, 0)) return 1;
          best = std::max(best, result.activeBlocksPerMultiprocessor * ((size + 31) / 32) * 32);
        }
        std::cout << int(100.0 * best / gpu.maxThreadsPerMultiprocessor + 0.5) << "\n";
      }
    }
"""


def test_occupancy_is_that_of_the_toolkits_own_calculator(quiet, nvcc, real_root):
    chance = random.Random(1)
    kernels = {
        f"k{n}": (
            chance.choice([0, 32, 64, 100, 256, 384, 1024]),
            chance.randrange(1, 110),
            chance.choice([1, 300, 3000, 11000]),
        )
        for n in range(14)
    }
    source = "".join(
        f'extern "C" __global__ void {f"__launch_bounds__({block})" * bool(block)} {name}(volatile float* p) {{ __shared__ volatile float s[{floats}]; float a[{live}];'
        f' _Pragma("unroll") for (auto& v : a) v = *p; s[threadIdx.x] = 1; _Pragma("unroll") for (auto v : a) *p = v; *p = s[0]; }}\n'
        for name, (block, live, floats) in kernels.items()
    )
    quiet.write({"k.cu": source, "calculator.cpp": CALCULATOR})
    nvcc(
        "-fatbin",
        "-arch=compute_75",
        "-code=" + ",".join(f"sm_{each}" for each in DEVICES),
        "k.cu",
        cwd=quiet.project,
    )
    shell("g++", "-I", real_root / "include", "calculator.cpp", cwd=quiet.project)
    rows = diff(quiet, "/bin/true", "k.fatbin")["added"]
    questions = ""
    for row in rows:
        target = int(row["arch"][3:])
        block, _, floats = kernels[row["name"]]
        questions += f"{target} {' '.join(map(str, DEVICES[target]))} {row['after']['registers']} {floats * 4} {block}\n"
    answers = shell(quiet.project / "a.out", input=questions).split()
    assert (len(rows), len(set(answers)) > 8) == (len(kernels) * len(DEVICES), True)
    assert [row["after"]["occupancy"] for row in rows] == list(map(int, answers))


def test_seeded_damage_to_real_code_never_crashes(quiet, nvcc):
    quiet.write({"k.cu": re.sub(r"<\w+>", "5", FILES["b.cu"])})
    nvcc("-cubin", "-arch=sm_90", "k.cu", cwd=quiet.project)
    nvcc(
        "-fatbin",
        "-rdc=true",
        "-arch=compute_80",
        "-code=sm_90,compute_80",
        "--no-compress",
        "k.cu",
        cwd=quiet.project,
    )
    chance = random.Random(1)
    for kind in ("cubin", "fatbin") * 75:
        data = bytearray((quiet.project / f"k.{kind}").read_bytes())
        for _ in range(chance.choice([1, 10, 200])):
            data[chance.randrange(4, len(data))] = chance.choice([0, 1, 255, chance.randrange(256)])
        (quiet.project / f"damaged.{kind}").write_bytes(data)
        assert quiet("diff", f"k.{kind}", f"damaged.{kind}", "--json", status=None).status in (
            0,
            1,
            2,
        )
