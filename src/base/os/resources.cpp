#include "base/os/resources.hpp"

#include "base/os/files.hpp"
#include "base/os/parallel.hpp"
#include "base/os/system.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

std::string read_small(const fs::path& path) { return read_file_start(path, 16 * k_kib); }

std::optional<std::uint64_t> number_in(const fs::path& path, std::string_view label = {}) {
  const std::string text = read_small(path);
  return parse_number(before_any(trim(label.empty() ? text : after(text, label)), " \n"));
}

void apply_cgroup(Resources& resources, const fs::path& folder) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    resources.memory =
        std::min(resources.memory, number_in(folder / name).value_or(resources.memory));
  }
  for (const char* name : {"memory.events", "memory.oom_control"}) {
    resources.memory_kills =
        std::max(resources.memory_kills, number_in(folder / name, "oom_kill ").value_or(0));
  }
  const bool is_v2 = is_file(folder / "cpu.max");
  const auto quota = number_in(folder / (is_v2 ? "cpu.max" : "cpu.cfs_quota_us"));
  const auto period =
      is_v2 ? number_in(folder / "cpu.max", " ") : number_in(folder / "cpu.cfs_period_us");
  if (quota && period && *period > 0) {
    resources.cores = static_cast<unsigned>(
        std::clamp<std::uint64_t>((*quota + *period - 1) / *period, 1, resources.cores));
  }
}

}  // namespace

Resources Resources::read(unsigned usable_cores, const fs::path& system_root) {
  Resources resources{
      usable_cores,
      number_in(system_root / "proc/meminfo", "MemTotal:").value_or(4 * k_mib) * k_kib};
  // "0::/a/b" in v2, "4:memory:/a/b" in v1
  for_each_line(read_small(system_root / "proc/self/cgroup"), [&](std::string_view line) {
    const std::string_view controllers = before_any(after(line, ":"), ":");
    if (!controllers.empty() && !has(split(controllers, ","), "cpu") && controllers != "memory") {
      return;
    }
    fs::path folder = system_root / "sys/fs/cgroup" / controllers;
    apply_cgroup(resources, folder);
    for (const auto& part : split(after(after(line, ":"), ":"), "/")) {
      apply_cgroup(resources, folder /= part);
    }
  });
  return resources;
}

}  // namespace cudaci
