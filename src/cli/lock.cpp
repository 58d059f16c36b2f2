#include <fmt/format.h>

#include "cli/commands.hpp"
#include "packages/catalog.hpp"
#include "packages/image_registry.hpp"
#include "toolchain/sources.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

LockEntry resolve_everywhere(const Request& request, const Plan& plan, Supply& supply) {
  const Platform host = Platform::host();
  const Resolution own = supply.registries().resolve(
      request, host, [&](const Version& release) { return plan.machine.objection_to(release); });
  LockEntry entry{request, {{host.name(), own}}};
  for (const auto& platform : Platform::all()) {
    try {
      // The same release everywhere.
      if (platform.name() != host.name()) {
        entry.platforms[platform.name()] = supply.registries().resolve(
            {own.cuda_version, own.source, request.components, request.preferences}, platform);
      }
    } catch (const Error& problem) {
      log::warn("{} is left out of the lock: {}", platform.name(), problem.what());
    }
  }
  for (const auto& [platform, resolution] : entry.platforms) {
    for (const auto& tool : tool_components()) {
      if (!find_package(resolution.tools, tool)) {
        log::warn("{} is left out of the lock for {}: it is not offered for CUDA {}", tool,
                  platform, own.cuda_version);
      }
    }
  }
  log::info("Locked CUDA {} from {}: {} packages", own.cuda_version, own.source,
            own.packages.size());
  return entry;
}

void lock_image(const std::string& setting, const std::string& text, const Plan& plan,
                Supply& supply, LockFile& lock) {
  if (text.empty()) {
    return;
  }
  const ImageName image = ImageName::parse(setting, text);
  if (!image.digest.empty()) {
    return;
  }
  lock.images[text] = ImageRegistry(supply.http(), image, plan.environment()).current_digest();
  log::info("Locked {}: {}@{}", setting, text, lock.images[text]);
}

}  // namespace

int command_lock(const CommandLine& line) {
  const Plan plan = make_plan(settings_of(line), Environment::current(), {});
  Supply supply(plan);
  const fs::path path = plan.settings.project / k_lock_file_name;
  // The jobs of a matrix may lock at once.
  const FileLock writing = supply.store().lock("lock-file");
  LockFile lock = supply.lock_file();
  lock_image("image", plan.settings.image, plan, supply, lock);
  lock_image("toolkit-image", plan.settings.toolkit_image, plan, supply, lock);

  std::vector<std::optional<Request>> requests;
  for (const auto& version : line.operands) {
    GivenValues given = line.given;
    given.push_back({"cuda-version", version, "the command line"});
    requests.push_back(request_of(
        make_plan(load_settings(given, Environment::current()), Environment::current(), {})));
  }
  if (line.operands.empty()) {
    requests.push_back(request_of(plan));
  }
  for (const auto& request : requests) {
    if (request) {
      lock.put(resolve_everywhere(*request, plan, supply));
    }
  }
  if (lock.entries.empty() && lock.images.empty()) {
    log::info("There is nothing to lock: source {} downloads nothing that is not pinned",
              plan.settings.source);
  } else if (!plan.settings.locked) {
    replace_file(path, lock.text());
    log::info("Wrote {}", path.string());
  } else if (lock.text() != supply.lock_file().text()) {
    throw usage_error(fmt::format("{} would change, and --locked is given", k_lock_file_name),
                      "run `cuda-ci lock` without it");
  }
  if (plan.settings.json) {
    print(to_text({{"lock-file", path},
                   {"toolchains", lock.entries.size()},
                   {"images", lock.images},
                   {"warnings", log::warnings()}}) +
          "\n");
  }
  return 0;
}

}  // namespace cudaci
