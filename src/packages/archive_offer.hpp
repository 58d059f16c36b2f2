#pragma once

#include "packages/offer.hpp"

namespace cudaci {

/// A release as NVIDIA's archive manifest pins it. What has no archive, such as NCCL, comes from
/// the index.
class ArchiveOffer : public Offer {
 public:
  ArchiveOffer(ArchiveSite& site, Index& index, Version release, Platform platform);

  Strings whole_toolkit() override;
  bool is_bundled(const std::string& component) override;
  Packages candidates(const std::string& component, const Specifier& versions) override;
  Wanted needs_of(const Package& package) override;
  std::string place() override { return "the archives at " + m_site.url().display(); }

 private:
  ArchiveSite& m_site;
  Index& m_index;
  Version m_release;
  Platform m_platform;
  ArchiveManifest m_archives;
};

}  // namespace cudaci
