#include "packages/wheels_first_offer.hpp"

#include "model/catalog.hpp"

namespace cudaci {

WheelsFirstOffer::WheelsFirstOffer(ArchiveSite& site, Index& index, const Version& release,
                                   const Platform& platform)
    : m_wheels(index, release, platform),
      m_release(release),
      m_archives(std::async(std::launch::deferred, [&site, &index, release, platform] {
        return std::make_unique<ArchiveOffer>(site, index, release.first(3), platform);
      })) {}

Offer& WheelsFirstOffer::offer_of(const std::string& component) {
  const Component* known = find_component(component);
  const auto is_missing_or_partial = [&] {
    return known->kind == Component::Kind::core ||
           (!known->files.empty() && known->files[0].starts_with("bin/")) ||
           (known->kind == Component::Kind::toolkit && m_wheels.candidates(component, {}).empty());
  };
  const bool has_compiler = default_source(m_release) == PackageKind::wheels;
  if (known == nullptr || (!is_static(component) && (has_compiler || !is_missing_or_partial()))) {
    return m_wheels;
  }
  m_asked_archives = true;
  return *m_archives.get();
}

bool WheelsFirstOffer::is_bundled(const std::string& component) {
  return is_static(component) ? !exists_in(component, m_release)
                              : offer_of(component).is_bundled(component);
}

std::string WheelsFirstOffer::place() {
  return m_wheels.place() + (m_asked_archives ? " or " + m_archives.get()->place() : "");
}

}  // namespace cudaci
