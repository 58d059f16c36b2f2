#pragma once

#include "gpu/lease.hpp"
#include "verify/binaries/device_code.hpp"

namespace cudaci {

inline constexpr const char* k_injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* k_cupti_variable = "CUDA_CI_RECORDER_CUPTI";

/// Records the kernels that tests launch, through a library that the driver loads into them.
class LaunchRecorder {
 public:
  /// Tries the recorder on a kernel of our own. `cupti_root` may throw if CUPTI cannot be had.
  LaunchRecorder(const std::function<fs::path()>& cupti_root, const GpuPool& pool,
                 const Environment& environment);

  /// What switches it on in a test; empty if it does not work here.
  const Variables& variables() const { return m_variables; }
  /// Why it does not work here.
  const std::string& problem() const { return m_problem; }

 private:
  TemporaryFolder m_folder;
  Variables m_variables;
  std::string m_problem;
};

/// Passes if the tests of `checks` launched a kernel, and enough of those that were built.
Check check_launches(const Checks& checks, const std::vector<DeviceCode>& built,
                     double min_coverage, const std::string& recorder_problem,
                     KernelCoverage& coverage);

}  // namespace cudaci
