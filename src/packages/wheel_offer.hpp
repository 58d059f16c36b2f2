#pragma once

#include "packages/offer.hpp"

namespace cudaci {

/// The releases of the cuda-toolkit meta package, newest first. A yanked release or a
/// pre-release is listed only if it equals `exact`.
std::vector<Version> wheel_releases(Index& index, const Version& exact);

/// The wheels of a component that NVIDIA releases apart from CUDA, such as NCCL.
Packages separate_wheels(Index& index, const std::string& component, const Specifier& versions,
                         const Version& release, const Platform& platform);
/// Of a toolkit component's wheels that follow `version` within its major, the newest of each
/// minor, oldest first.
Packages newest_of_each_line(Index& index, const std::string& component, const Version& version,
                             const Platform& platform);
/// The nvcc wheel of CUDA 13.0.0 lacks bin/crt/link.stub, without which nvcc links nothing. This is
/// the next 13.0 wheel, which goes last into the root and so adds only what is missing.
Packages missing_link_stubs(Index& index, const Packages& chosen, const Platform& platform);

Wanted wheel_needs(Index& index, const Package& package, const Platform& platform);

/// A release as the cuda-toolkit meta package pins it.
class WheelOffer : public Offer {
 public:
  WheelOffer(Index& index, Version release, Platform platform);

  Strings whole_toolkit() override { return m_whole_toolkit; }
  bool is_bundled(const std::string& /*component*/) override { return false; }
  Packages candidates(const std::string& component, const Specifier& versions) override;
  Wanted needs_of(const Package& package) override {
    return wheel_needs(m_index, package, m_platform);
  }
  std::string place() override { return "the index " + m_index.display(); }

 private:
  Packages unpinned_tool(const std::string& component, const Specifier& versions);

  Index& m_index;
  Version m_release;
  Platform m_platform;
  /// By component.
  std::map<std::string, Requirement> m_pins;
  Strings m_whole_toolkit;
};

}  // namespace cudaci
