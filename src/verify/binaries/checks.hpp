#pragma once

#include "gpu/devices.hpp"
#include "machine/python_environment.hpp"
#include "model/products.hpp"
#include "model/toolchain.hpp"
#include "verify/binaries/baseline.hpp"
#include "verify/binaries/code_pieces.hpp"

namespace cudaci {

// The checks of built files, each in a file of its own.

struct BinaryScope {
  /// It may lie in the project, and is no part of it.
  fs::path store;
  /// Only some targets were built.
  bool is_narrowed = false;
  /// Kernels are compiled at run time.
  bool jit = false;
  /// The modules that must import.
  Strings imports;
};

/// What the checks of built files go by.
struct BinaryRequest {
  const VerifyOptions& options;
  const BinaryScope& scope;
  const Toolchain& toolchain;
  const Products& build;
  const Environment& environment;
  const PythonChoice& python;
};

/// The checks of built files that need no GPU. Returns the device code that they hold.
/// Wheels are unpacked into `wheels`.
std::vector<DeviceCode> check_binaries(const BinaryRequest& request,
                                       const std::function<Cuobjdump()>& cuobjdump,
                                       Baseline& baseline, const TemporaryFolder& wheels,
                                       Verification& verification);

/// The device code that is the project's, and what is wrong with its origin.
struct OwnCode {
  /// For each file, all that is the project's in it.
  std::vector<DeviceCode> files;
  /// The same for each source that is known.
  std::vector<DeviceCode> units;
  /// Nothing if there is no device code to judge.
  std::optional<Check> check;
};

/// Traces each piece of code in `binaries` to the compile that made it. Files under
/// `unpacked_wheels` come from the build's wheels, and `left_out` are patterns for sources.
/// `pieces` is null if there are no binaries.
OwnCode trace_provenance(const Paths& binaries, const CodePieces* pieces,
                         const BinaryRequest& request, const fs::path& unpacked_wheels,
                         const Strings& left_out);

/// Every binary with kernels must hold each architecture that was asked for. Loose cubins and
/// their like hold one each, so they count together. So must each of `units`, unless it is
/// meant for some architectures only.
Check check_architectures(const std::vector<DeviceCode>& built,
                          const std::vector<DeviceCode>& units, const Architectures& asked);

/// Whether the GPUs, which work, can run any of the built code, with this driver.
Check check_gpu_fit(const std::vector<DeviceCode>& built, const GpuSurvey& survey,
                    const Version& cuda_version);

/// What can be told of a build in which no binary holds a kernel.
struct KernellessBuild {
  std::size_t binaries = 0;
  /// The CUDA libraries that its binaries call.
  Strings libraries;
  /// A .cu file of the project that defines a kernel, from the project's folder; empty if none
  /// does.
  fs::path kernel_source;

  static KernellessBuild examine(const Paths& binaries, const fs::path& project);

  /// It passes if it calls CUDA, and was not meant to hold kernels. `is_narrowed` says that the
  /// user chose what to build or check, and `is_fatal` that architectures were asked for.
  Check judge(bool is_narrowed, bool is_fatal) const;
};

/// Asks the dynamic loader whether each program and shared library would load, without running
/// any. Nothing if there is none of them. `python_folders` are searched for the libraries that a
/// Python module's host, such as PyTorch, loads before it.
std::optional<Check> check_loading(const Paths& binaries, const Environment& environment,
                                   const std::function<Paths()>& python_folders);

/// Whether the build's wheels, which are unpacked in that folder, will work on another machine.
Check check_wheels(const BinaryRequest& request, const fs::path& unpacked_wheels);

/// Whether a library comes with NVIDIA's driver, and so is missing where there is none.
bool is_driver_library(std::string_view text);

/// Imports each module of `build.import` in a fresh process, outside the source folder.
Check check_imports(const BinaryRequest& request, const GpuProbe& gpus);

/// Each kernel once for each target, with the most registers first.
std::vector<KernelRow> tabulate_kernels(const std::vector<DeviceCode>& built, Baseline& baseline);
Check check_budgets(const std::vector<KernelRow>& rows, const std::vector<ResourceBudget>& budgets);

}  // namespace cudaci
