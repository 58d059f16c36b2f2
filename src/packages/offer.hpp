#pragma once

#include <future>

#include "base/text/error.hpp"
#include "packages/archive_site.hpp"
#include "packages/index.hpp"

namespace cudaci {

/// What one CUDA release offers on one platform. The resolver chooses from it.
/// Implementations are safe to use from many threads.
class Offer {
 public:
  virtual ~Offer() = default;

  /// The components that make up the whole toolkit.
  virtual Strings whole_toolkit() = 0;
  /// True if this release ships the component inside another one.
  virtual bool is_bundled(const std::string& component) = 0;
  /// The packages that fit this release and `versions`, best first.
  virtual Packages candidates(const std::string& component, const Specifier& versions) = 0;
  /// The components that a package declares it needs.
  virtual Wanted needs_of(const Package& package) = 0;
  /// For messages: "the index https://...".
  virtual std::string place() = 0;
};

/// One release cannot meet a request, though another might.
class Unsatisfiable : public Error {
 public:
  explicit Unsatisfiable(const Error& problem) : Error(problem) {}
};

/// Chooses a package for each wanted component and all that those need, sorted by component.
/// `where` says for messages which release and platform the offer is for.
/// Among the versions that will do, those in `preferred` come first.
/// Throws Unsatisfiable.
Packages select_packages(Offer& offer, const Wanted& wanted, const std::string& where,
                         const Wanted& preferred = {});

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

/// A library's versions from some point on need more than the CUDA release itself does. No
/// package's metadata says so.
struct SupportLimit {
  std::string component;
  /// The versions that run wherever the release does.
  Specifier fitting;
  /// What the others need: "driver 615 or later".
  std::string need;
};

/// The limits for a release whose code is to run from `oldest_gpu` on; 0 means on all its GPUs.
std::vector<SupportLimit> support_limits(const Version& release, unsigned oldest_gpu);

}  // namespace cudaci
