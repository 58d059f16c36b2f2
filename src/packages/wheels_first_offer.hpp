#pragma once

#include <future>

#include "packages/archive_offer.hpp"
#include "packages/wheel_offer.hpp"

namespace cudaci {

/// Wheels, and archives for what they lack: static libraries, and the compiler before CUDA 13.
class WheelsFirstOffer : public Offer {
 public:
  WheelsFirstOffer(ArchiveSite& site, Index& index, const Version& release,
                   const Platform& platform);

  Strings whole_toolkit() override { return m_wheels.whole_toolkit(); }
  bool is_bundled(const std::string& component) override;
  Packages candidates(const std::string& component, const Specifier& versions) override {
    return offer_of(component).candidates(component, versions);
  }
  Wanted needs_of(const Package& package) override {
    return offer_of(package.component).needs_of(package);
  }
  std::string place() override;

 private:
  Offer& offer_of(const std::string& component);

  WheelOffer m_wheels;
  Version m_release;
  /// Most requests never ask the archive site.
  std::shared_future<std::unique_ptr<ArchiveOffer>> m_archives;
  std::atomic<bool> m_asked_archives = false;
};

}  // namespace cudaci
