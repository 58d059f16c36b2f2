"""What verify finds without a GPU, with the real cuobjdump."""

import pytest
from support.harness import KERNEL

SPILLING = """
    extern "C" __global__ void __launch_bounds__(1024, 2) crowded(float* p, int n) {
      float a[64];
      for (int i = 0; i < 64; ++i) a[i] = p[i * n + threadIdx.x];
      for (int j = 0; j < n; ++j) for (int i = 0; i < 64; ++i) a[i] = a[i] * a[(i + 7) % 64] + p[j];
      for (int i = 0; i < 64; ++i) p[i * n + threadIdx.x] = a[i];
    }
    namespace ops {
    template <int size> __global__ void tiled(float* p) {
      __shared__ float tile[size];
      tile[threadIdx.x] = *p;
      __syncthreads();
      *p = tile[1];
    }
    template __global__ void tiled<256>(float*);
    }
"""


@pytest.fixture
def checked(real):
    real.env.update(CUDA_CI_GPU="off", CUDA_CI_BUILD_COMMAND="true", CUDA_CI_JSON="true")
    return real


def test_the_table_of_kernels_its_budgets_and_its_baseline(checked):
    checked.write({"k.cu": SPILLING})
    first = checked(
        "run",
        "--build-command",
        "nvcc -cubin -arch=sm_80 k.cu",
        "--verify-save-baseline",
        "base.json",
        "--arch",
        "80",
    )
    rows = {row["name"]: row for row in first.json["kernels"]}
    assert (rows["crowded"]["registers"], rows["crowded"]["arch"]) == (32, "80")
    assert min(rows["crowded"]["stack"], rows["crowded"]["spills"]) > 100
    assert (rows["ops::tiled<256>"]["shared"], rows["ops::tiled<256>"]["spills"]) == (1024, 0)

    checked("verify", "--verify-budgets", "{kernel: tiled, shared: 1K, spills: 0}")
    checked("verify", "--verify-budgets", "{spills: 0}", status=1).says(
        "crowded on sm_80: spills is"
    )
    checked("verify", "--verify-budgets", "{kernel: renamed, stack: 0}", status=1).says(
        "matches no kernel"
    )

    checked.write({"k.cu": SPILLING.replace("tile[size]", "tile[2 * size]")})
    second = checked(
        "run", "--build-command", "nvcc -cubin -arch=sm_80 k.cu", "--verify-baseline", "base.json"
    ).says("1024 → 2048")
    assert [row["change"] for row in second.json["kernels"]] == [{"shared": 1024}, {}]


def test_static_libraries_ptx_and_loose_files_are_read(checked):
    checked.write({"k.cu": KERNEL})
    checked.script(
        "nvcc -c -arch=sm_86 k.cu && ar rc libk.a k.o; nvcc -ptx -arch=sm_90 k.cu; nvcc -cubin -arch=sm_90a k.cu"
    )
    checked("verify", "--arch", "86", "--verify-binaries", "*.a")
    checked("verify", "--arch", "90a,90-virtual", "--verify-binaries", "k.*")
    checked("verify", "--arch", "90", status=1).says("libk.a lacks sm_90")
    checked("verify", "--verify-binaries", "typo", status=2).says("matches nothing")


def test_a_library_that_will_not_load_is_named_but_the_driver_may_be_missing(checked):
    checked.write(
        {
            "k.cu": KERNEL,
            "uses.c": "int cuInit(int), helper(void);\nint f(void) { return cuInit(CALL); }",
            "helper.c": "int helper(void) { return 0; }",
        }
    )
    link = "cc -shared -fPIC uses.c -o libuses.so -L$CUDA_PATH/lib64/stubs"
    checked.script(f"nvcc -cubin k.cu; {link} -DCALL=0 -lcuda")
    assert checked("verify").check("libraries")["verdict"] == "passed"
    checked.script(
        f"cc -shared helper.c -o libhelper.so; {link} -DCALL='helper()' -lcuda -L. -lhelper; rm libhelper.so"
    )
    checked("verify", status=1).says("libuses.so will not load: libhelper.so is not found")
    checked.script(f"{link} -DCALL=0")
    checked("verify", status=1).says("the symbol cuInit is undefined")
