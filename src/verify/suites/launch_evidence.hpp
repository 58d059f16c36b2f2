#pragma once

#include "gpu/lease.hpp"
#include "verify/binaries/device_code.hpp"

namespace cudaci {

inline constexpr const char* k_injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* k_cupti_variable = "CUDA_CI_RECORDER_CUPTI";

/// Records the kernels that tests launch, through a library that the driver loads into them.
class LaunchRecorder {
 public:
  /// Tries the recorder on a kernel of our own, with the CUPTI that one of Python's
  /// `package_folders` holds, else with that in `cupti_root`, which may throw.
  LaunchRecorder(const Paths& package_folders, const std::function<fs::path()>& cupti_root,
                 const GpuPool& pool, const Environment& environment);

  /// What switches it on in a test; empty if it does not work here.
  const Variables& variables() const { return m_variables; }
  /// Why it does not work here.
  const std::string& problem() const { return m_problem; }

 private:
  void try_with(const fs::path& cupti, const GpuPool& pool, const Environment& environment);

  TemporaryFolder m_folder;
  Variables m_variables;
  std::string m_problem;
};

/// What is said of launches where the recorder does not work.
Check recorder_cannot(const std::string& problem);

/// Passes if the tests of `checks` launched a kernel of the project's, and enough of those that
/// were built. Where none was built, any kernel counts.
Check check_launches(const Checks& checks, const std::vector<DeviceCode>& built,
                     double min_coverage, KernelCoverage& coverage);

}  // namespace cudaci
