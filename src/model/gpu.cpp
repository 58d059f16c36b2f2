#include "model/gpu.hpp"

namespace cudaci {

std::string GpuSurvey::describe() const {
  std::map<std::string, unsigned> counts;
  for (const auto& gpu : gpus) {
    ++counts[fmt::format("{} (sm_{})", gpu.name, gpu.capability)];
  }
  Strings parts;
  for (const auto& [model, count] : counts) {
    parts.push_back(fmt::format("{} x {}", count, model));
  }
  return parts.empty() ? "none" : join(parts, ", ");
}

std::vector<unsigned> GpuSurvey::capabilities() const {
  std::vector<unsigned> found;
  for (const auto& gpu : gpus) {
    add_once(found, gpu.capability);
  }
  std::ranges::sort(found);
  return found;
}

Strings GpuSurvey::uuids() const {
  Strings found;
  std::ranges::transform(gpus, std::back_inserter(found), &Gpu::uuid);
  return found;
}

}  // namespace cudaci
