#include "packages/archive_offer.hpp"

#include "model/catalog.hpp"
#include "packages/wheel_offer.hpp"

namespace cudaci {
namespace {

Packages archive_of(const ArchiveManifest& archives, const Component& component,
                    const Specifier& versions) {
  for (const auto& key : component.archive_keys) {
    const auto found = archives.find(key);
    if (found != archives.end() && versions.allows(Version::of(found->second.version))) {
      Package package = found->second;
      package.component = component.name;
      return {package};
    }
  }
  return {};
}

}  // namespace

ArchiveOffer::ArchiveOffer(ArchiveSite& site, Index& index, Version release, Platform platform)
    : m_site(site),
      m_index(index),
      m_release(std::move(release)),
      m_platform(std::move(platform)),
      m_archives(parse_archive_manifest(site.manifest("cuda", m_release), "cuda", m_platform,
                                        m_release.part(0))) {}

Strings ArchiveOffer::whole_toolkit() {
  Strings names;
  for (const auto& component : catalog()) {
    if (!is_static(component.name) && !archive_of(m_archives, component, {}).empty()) {
      names.push_back(component.name);
    }
  }
  return names;
}

bool ArchiveOffer::is_bundled(const std::string& component) {
  // Before CUDA 13 these are inside the archives of nvcc and the runtime.
  const bool is_part_of_another =
      is_one_of(component, {"crt", "nvvm", "nvptxcompiler", "culibos"}) &&
      candidates(component, {}).empty();
  return is_part_of_another || is_static(component) || !exists_in(component, m_release);
}

Packages ArchiveOffer::candidates(const std::string& component, const Specifier& versions) {
  const Component* known = find_component(component);
  if (known == nullptr) {
    return {};
  }
  if (known->kind != Component::Kind::separate) {
    return archive_of(m_archives, *known, versions);
  }
  if (!known->archive_keys.empty()) {
    for (const auto& release : m_site.releases(component)) {
      const auto archives = parse_archive_manifest(m_site.manifest(component, release), component,
                                                   m_platform, m_release.part(0));
      if (Packages found = archive_of(archives, *known, versions); !found.empty()) {
        return found;
      }
    }
  }
  return separate_wheels(m_index, component, versions, m_release, m_platform);
}

Wanted ArchiveOffer::needs_of(const Package& package) {
  if (package.is_wheel()) {
    return wheel_needs(m_index, package, m_platform);
  }
  // Manifests declare no needs. This one is not in the catalog because it depends on the release.
  const bool loads_nvjitlink = package.component == "cufft" && !candidates("nvjitlink", {}).empty();
  return loads_nvjitlink ? Wanted{{"nvjitlink", {}}} : Wanted{};
}

}  // namespace cudaci
