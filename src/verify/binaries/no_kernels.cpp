#include "verify/binaries/no_kernels.hpp"

#include "base/elf/elf.hpp"
#include "base/os/files.hpp"
#include "model/catalog.hpp"
#include "project/project_files.hpp"
#include "verify/binaries/binary_request.hpp"

namespace cudaci {

KernellessBuild KernellessBuild::examine(const Paths& binaries, const fs::path& project) {
  KernellessBuild build{.binaries = binaries.size()};
  for (const auto& binary : binaries) {
    for (const auto& library : ElfFile::of(binary).needed) {
      if (component_of_file(library) != nullptr ||
          starts_with_any(library, {"libcuda.so", "libcudart.so", "libnvidia-ml.so"})) {
        add_once(build.libraries, library);
      }
    }
    // It may be linked statically, or be loaded by the program that loads this library.
    const auto is_called = [&](const std::string& prefix) { return file_contains(binary, prefix); };
    if (build.libraries.empty() &&
        std::ranges::any_of(Strings{"cudaGetDevice", "cudaMem", "cudaStream"}, is_called)) {
      build.libraries.emplace_back("the CUDA runtime");
    }
  }
  if (const fs::path source = first_kernel_source(project_files(project, {project / "build"}));
      !source.empty()) {
    build.kernel_source = source.lexically_relative(project);
  }
  return build;
}

Check KernellessBuild::judge(const Expectation& expectation) const {
  if (!libraries.empty() && (kernel_source.empty() || expectation.is_narrowed)) {
    return Check::passed("architectures", {.files = binaries},
                         "no kernels of its own; it calls " + join(libraries, ", "));
  }
  const auto make_check = expectation.asks_for_architectures ? Check::failed : Check::not_verified;
  Check check =
      make_check("architectures", Cause::no_kernels, "nothing that was built holds a kernel", "");
  if (kernel_source.empty()) {
    check.hint =
        "check build.targets and verify.binaries; if the kernels are compiled at run time, set "
        "build.jit";
  } else {
    check.summary += fmt::format(", though {} defines one", kernel_source.string());
    check.hint =
        "turn the project's CUDA option on in build.args or env; a setup.py that asks "
        "torch.cuda.is_available() builds none without a GPU, unless you let a variable such as "
        "FORCE_CUDA override that";
  }
  return check;
}

}  // namespace cudaci
