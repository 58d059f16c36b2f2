#pragma once

#include "base/text/cause.hpp"
#include "model/version.hpp"

namespace cudaci {

struct Gpu {
  /// As CUDA_VISIBLE_DEVICES takes it: "GPU-…" or "MIG-…".
  std::string uuid;
  std::string name;
  /// 90 for compute capability 9.0.
  unsigned capability = 0;
  std::uint64_t memory = 0;
  /// Its place among all of the machine's GPUs in PCI order. Empty where only the UUID can name
  /// it, as with a MIG instance.
  std::string number;
  /// In exclusive-process mode, in which a second process gets no context.
  bool is_exclusive = false;
};

/// The GPUs inside the inherited CUDA_VISIBLE_DEVICES, or why there are none.
struct GpuSurvey {
  /// The newest CUDA release that the driver knows; nothing without a working driver.
  std::optional<Version> driver;
  std::vector<Gpu> gpus;
  std::string problem;
  std::string hint;
  Cause cause = Cause::other;

  /// "2 x NVIDIA H100 (sm_90)"
  std::string describe() const;
  std::vector<unsigned> capabilities() const;
  Strings uuids() const;
};

}  // namespace cudaci
