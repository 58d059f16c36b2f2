#pragma once

#include "packages/lock_file.hpp"

namespace cudaci {

/// A container image's name: [REGISTRY/]REPOSITORY[:TAG][@sha256:DIGEST]
struct ImageName {
  /// As written, without tag and digest.
  std::string name;
  std::string tag;
  /// With its "sha256:"; empty if it is not pinned.
  std::string digest;

  /// `setting` is for the message of the usage error.
  static ImageName parse(const std::string& setting, std::string_view text);
  std::string text() const;
  /// The registry's host and port. Docker Hub is "docker.io".
  std::string registry() const;
  std::string repository() const;
};

/// The image with its digest, from its name or else from the lock. Refuses one that has neither.
ImageName pinned_image(const std::string& setting, const std::string& text, const LockFile& lock);
bool is_digest(std::string_view text);

}  // namespace cudaci
