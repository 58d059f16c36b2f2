load(":program_test.bzl", "program_test")

# cuda-ci passes NVCC and NVCC_GENCODE to every action, so no rule set has to be fetched.
genrule(
    name = "squares",
    srcs = ["squares.cu"],
    outs = ["squares.bin"],
    cmd = "\"$$NVCC\" $$NVCC_GENCODE -O2 -lineinfo $< -o $@",
    executable = True,
)

program_test(
    name = "squares_test",
    program = "squares.bin",
)

program_test(
    name = "squares_on_each_gpu_test",
    program = "squares.bin",
    args = ["--each-gpu"],
)
