#include "builders/failure_cause.hpp"

#include "builders/diagnostics.hpp"
#include "unit/support.hpp"

namespace cudaci {

namespace {

std::pair<std::string, std::string> error_and_hint(std::string_view output,
                                                   const Toolchain& toolkit = {},
                                                   const Wanted& asked = {}) {
  FailureCause cause(toolkit, asked);
  for_each_line(output, [&](std::string_view line) { cause.read(line); });
  return {cause.first_error(), cause.hint()};
}

}  // namespace

TEST_CASE("a missing header or library names its component") {
  const Variables lines{{"k.cu:1:10: fatal error: cublasLt.h: No such file or directory", "cublas"},
                        {"a.c:1:10: fatal error: 'nvtx3/nvToolsExt.h' file not found", "nvtx"},
                        {"/usr/bin/ld: cannot find -lnvidia-ml: No such file or directory", "nvml"},
                        {"/usr/bin/ld: cannot find -lcublasmp", "cublasmp"},
                        {"CUDA_cufft_LIBRARY (ADVANCED)", "cufft"},
                        {"  Could NOT find NCCL (missing: NCCL_INCLUDE_DIR)", "nccl"},
                        {"    CUDA::curand", "curand"}};
  for (const auto& line : lines) {
    CHECK(contains(error_and_hint(line.first).second, "add " + line.second + " to"));
  }
  CHECK(error_and_hint("a.c:1:10: fatal error: zlib.h: No such file or directory").second.empty());
  CHECK(error_and_hint("-- Could NOT find NCCL (missing: NCCL_INCLUDE_DIR)").second.empty());
}

TEST_CASE("a hint keeps the components that were asked for, and asks for none that is there") {
  const Toolchain toolkit{{.source = "wheels", .components = {{"cublas", "1"}}}};
  const Wanted asked{{"cublas", {}}, {"nccl", Specifier::parse(">=2").value_or(Specifier())}};
  CHECK(error_and_hint("ld: cannot find -lcufft\nld: cannot find -lcurand", toolkit, asked)
            .second.ends_with("--components 'cublas,nccl>=2,cufft,curand'"));
  CHECK(error_and_hint("ld: cannot find -lcublas", toolkit, asked).second.empty());
  const std::string hint = error_and_hint("ld: cannot find -lcublas_static", toolkit, asked).second;
  CHECK(contains(hint, "add cublas-static to"));
  CHECK(!contains(hint, "--components"));
}

TEST_CASE("the first error is the innermost tool's") {
  const Variables outputs{
      {"a.cu(1): warning: w\nFAILED: a.o\na.cu(2): error: one\na.cu(3): error: two\n",
       "a.cu(2): error: one"},
      {"make: *** [a] Error 1\nnvcc fatal   : Unsupported gpu\n", "nvcc fatal   : Unsupported gpu"},
      {"make: *** No rule to make target 'a'.  Stop.\n",
       "make: *** No rule to make target 'a'.  Stop."},
      {"CMake Error at a.txt:4 (message):\n  it is\n  wrong\n\n-- Configuring incomplete\n",
       "CMake Error at a.txt:4 (message): it is wrong"},
      {"  Traceback (most recent call last):\n    File \"setup.py\"\n  KeyError: 'A'\nerror: "
       "subprocess-exited-with-error\n",
       "KeyError: 'A'"},
      {"-- Looking for error.h\ncc -Werror -c error.c\n", ""}};
  for (const auto& output : outputs) {
    CHECK(error_and_hint(output.first).first == output.second);
  }
}

}  // namespace cudaci
