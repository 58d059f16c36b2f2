#pragma once

#include "base/formats/json.hpp"
#include "base/os/environment.hpp"
#include "model/gpu.hpp"

namespace cudaci {

/// The hidden command of the helper processes that open the driver.
inline constexpr const char* k_gpu_command = "__gpu";

/// Asks the driver through helper processes, so that one that hangs or crashes is just reported.
/// Each answer is found on first use, and kept.
class GpuProbe {
 public:
  GpuProbe(Environment environment, fs::path lease_folder, unsigned slots)
      : m_environment(std::move(environment)),
        m_lease_folder(std::move(lease_folder)),
        m_slots(slots) {}

  /// False, within a millisecond, on a machine that has no driver library.
  bool may_have_driver() const;
  const GpuSurvey& listed() const;
  /// Those on which a kernel runs, with their numbers. It waits for a slot on each.
  const GpuSurvey& working() const;

 private:
  Environment m_environment;
  fs::path m_lease_folder;
  unsigned m_slots;
  mutable std::optional<GpuSurvey> m_listed;
  mutable std::optional<GpuSurvey> m_working;
};

// How GPUs pass between processes.
Json gpus_to_json(const std::vector<Gpu>& gpus);
std::vector<Gpu> gpus_from_json(const Json& object);

/// What the helper prints.
std::string describe_gpus_as_json();

}  // namespace cudaci
