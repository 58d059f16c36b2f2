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

}  // namespace cudaci
