#pragma once

#include "packages/version.hpp"
#include "util/environment.hpp"
namespace cudaci {

struct Gpu {
  /// As CUDA_VISIBLE_DEVICES takes it: "GPU-…" or "MIG-…".
  std::string uuid;
  std::string name;
  /// 90 for compute capability 9.0.
  unsigned capability = 0;
  std::uint64_t memory = 0;
};

/// The GPUs inside the inherited CUDA_VISIBLE_DEVICES, or why there are none.
struct GpuSurvey {
  /// The newest CUDA release that the driver knows; nothing without a working driver.
  std::optional<Version> driver;
  std::vector<Gpu> gpus;
  std::string problem;
  std::string hint;

  /// "2 x NVIDIA H100 (sm_90)"
  std::string describe() const;
  std::vector<unsigned> capabilities() const;
  Strings uuids() const;
};

/// The hidden command of the helper processes that open the driver.
inline constexpr const char* k_gpu_command = "__gpu";

/// Asks the driver through a helper process, so that one that hangs or crashes is just reported.
GpuSurvey survey_gpus(const Environment& environment);
/// The same, less the GPUs on which a kernel does not run.
GpuSurvey keep_working_gpus(GpuSurvey survey, const Environment& environment);
/// What that helper prints.
std::string describe_gpus_as_json();
/// False, within a millisecond, on a machine that has no driver library.
bool may_have_driver();

}  // namespace cudaci
