#include "packages/wheel_offer.hpp"

#include "model/catalog.hpp"

namespace cudaci {
namespace {

constexpr const char* k_meta_package = "cuda-toolkit";

Packages usable_wheels(Index& index, const std::string& project, const Specifier& versions,
                       const Platform& platform) {
  Packages packages;
  for (const auto& entry : index.wheels(project)) {
    const Version& version = entry.wheel.version;
    const bool needs_pin = entry.yanked || version.is_prerelease();
    if (entry.wheel.runs_on(platform) && !entry.wheel.is_placeholder() &&
        versions.allows(version) && (!needs_pin || versions.pins(version))) {
      packages.push_back({.component = component_of_wheel(project),
                          .version = version.text(),
                          .file = entry.file,
                          .size = entry.size,
                          .sha256 = entry.sha256});
    }
  }
  return packages;
}

}  // namespace

std::vector<Version> wheel_releases(Index& index, const Version& exact) {
  std::vector<Version> releases;
  for (const auto& entry : index.wheels(k_meta_package)) {
    const Version& version = entry.wheel.version;
    if (version == exact || !(entry.yanked || version.is_prerelease())) {
      add_once(releases, version);
    }
  }
  return releases;
}

Packages separate_wheels(Index& index, const std::string& component, const Specifier& versions,
                         const Version& release, const Platform& platform) {
  return usable_wheels(index,
                       fmt::format("{}-cu{}", find_component(component)->wheel, release.part(0)),
                       versions, platform);
}

Packages newest_of_each_line(Index& index, const std::string& component, const Version& version,
                             const Platform& platform) {
  Packages chosen;
  for (const auto& wheel : usable_wheels(index, find_component(component)->wheel, {}, platform)) {
    const Version each = Version::of(wheel.version);
    const bool is_new_line =
        chosen.empty() || !Version::of(chosen[0].version).starts_with(each.first(2));
    if (each > version && each.part(0) == version.part(0) && is_new_line) {
      chosen.insert(chosen.begin(), wheel);
    }
  }
  return chosen;
}

Packages missing_link_stubs(Index& index, const Packages& chosen, const Platform& platform) {
  if (find_package(chosen, "nvcc").value_or(Package()).version != "13.0.48") {
    return {};
  }
  const Packages later =
      usable_wheels(index, find_component("nvcc")->wheel,
                    Specifier::parse(">13.0.48,<13.1").value_or(Specifier()), platform);
  if (later.empty()) {
    return {};
  }
  Package donor = later.back();
  donor.component = "nvcc-link-stubs";
  return {donor};
}

Wanted wheel_needs(Index& index, const Package& package, const Platform& platform) {
  Wanted needs;
  for (const auto& requirement : index.metadata(package.file).requirements) {
    const std::string component = component_of_wheel(requirement.package);
    if (find_component(component) != nullptr && requirement.applies(platform)) {
      needs[component] = needs[component] & requirement.versions;
    }
  }
  return needs;
}

WheelOffer::WheelOffer(Index& index, Version release, Platform platform)
    : m_index(index), m_release(std::move(release)), m_platform(std::move(platform)) {
  const auto& entries = index.wheels(k_meta_package);
  const auto meta = std::ranges::find_if(
      entries, [&](const IndexEntry& entry) { return entry.wheel.version == m_release; });
  for (const auto& requirement : index.metadata(meta->file).requirements) {
    // Each requirement belongs to an extra, which its marker names.
    const Strings quoted = split(after(requirement.marker, "extra"), "=\"' )");
    if (!requirement.applies(m_platform, quoted.empty() ? "" : quoted.front())) {
      continue;
    }
    const std::string component = component_of_wheel(requirement.package);
    Requirement& pin = m_pins[component];
    pin = {requirement.package, pin.versions & requirement.versions};
    // Older releases name OpenCL for every Linux, but it was built only for x86_64.
    if (component != "opencl" || m_platform.machine == "x86_64") {
      add_once(m_whole_toolkit, component);
    }
  }
}

/// Older releases pin no cuobjdump. The oldest one that is not older than the release reads it.
Packages WheelOffer::unpinned_tool(const std::string& component, const Specifier& versions) {
  Packages packages =
      usable_wheels(m_index, find_component(component)->wheel, versions, m_platform);
  const auto line = [](const Package& package) { return Version::of(package.version).first(2); };
  std::erase_if(packages,
                [&](const Package& package) { return line(package) < m_release.first(2); });
  std::ranges::stable_sort(packages, {}, line);
  return packages;
}

Packages WheelOffer::candidates(const std::string& component, const Specifier& versions) {
  if (const auto pin = m_pins.find(component); pin != m_pins.end()) {
    Packages packages =
        usable_wheels(m_index, pin->second.package, pin->second.versions & versions, m_platform);
    // Where the pin is a range, its lower end is the version that belongs to the release.
    if (!contains(pin->second.versions.text(), "==")) {
      std::ranges::reverse(packages);
    }
    return packages;
  }
  if (is_one_of(component, {"cuobjdump", "nvdisasm"})) {
    return unpinned_tool(component, versions);
  }
  const Component* known = find_component(component);
  if (known == nullptr || known->kind != Component::Kind::separate) {
    return {};
  }
  return separate_wheels(m_index, component, versions, m_release, m_platform);
}

}  // namespace cudaci
