#include "plan/resources.hpp"
namespace cudaci {
namespace {

constexpr std::uint64_t k_memory_per_compiler = 4 * k_gib;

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

unsigned chosen(unsigned setting, const Strings& variables, const Environment& environment) {
  for (const auto& name : variables) {
    if (setting == 0) {
      setting = static_cast<unsigned>(parse_number(environment.get(name)).value_or(0));
    }
  }
  return setting;
}

}  // namespace

Resources Resources::read(unsigned usable_cores, const fs::path& system_root) {
  Resources resources{
      usable_cores,
      number_in(system_root / "proc/meminfo", "MemTotal:").value_or(k_memory_per_compiler / k_kib) *
          k_kib};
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

Parallelism size_parallelism(const Resources& resources, const BuildSettings& build,
                             const Environment& environment) {
  // A machine that is sold as 16 GiB reports a little less.
  const std::uint64_t fit_in_memory =
      (resources.memory + resources.memory / 16) / k_memory_per_compiler;
  const auto compilers =
      static_cast<unsigned>(std::clamp<std::uint64_t>(fit_in_memory, 1, resources.cores));
  const unsigned jobs = chosen(
      build.jobs, {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "NVTE_BUILD_MAX_JOBS"}, environment);
  const unsigned threads = std::max(
      1U, chosen(build.nvcc_threads, {"NVCC_THREADS", "NVTE_BUILD_THREADS_PER_JOB"}, environment));
  return {jobs > 0 ? jobs : std::max(1U, compilers / threads), threads};
}

}  // namespace cudaci
