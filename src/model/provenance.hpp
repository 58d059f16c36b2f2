#pragma once

#include "base/formats/json.hpp"

namespace cudaci {

/// One compile that made device code.
struct CompiledUnit {
  enum class State : std::uint8_t {
    current,
    /// Its sources or the toolchain have changed since.
    outdated,
    /// An nvcc of another version than the toolchain's compiled it.
    other_nvcc,
    /// An earlier build compiled it, and this one has no use for it.
    left_over,
  };

  /// From the project's folder, if it is in the checkout.
  std::string source;
  /// Its path, with the version if that is not the toolchain's.
  std::string compiler;
  /// The fingerprints of what it made.
  Strings device_code;
  State state = State::current;

  Json to_json() const;
  static CompiledUnit from_json(const Json& json);
};

/// A source as a CompiledUnit names it.
inline std::string source_name(const fs::path& source, const fs::path& project) {
  return is_within(source, project) ? source.lexically_relative(project) : source;
}

/// What a build saw of its own making.
struct Provenance {
  std::vector<CompiledUnit> units;
  /// The binaries that it wrote, or that it needs and an earlier build in its folder wrote.
  std::set<fs::path> written;
  /// Sources of kernels that did not compile, though the build succeeded.
  Strings failed_sources;
  /// It compiled CUDA, so other code in what it wrote may come from that, as a device link's does.
  bool has_compiled = false;
  /// The toolchain's own compiler may have been called past the launcher.
  bool may_compile_unseen = false;

  Json to_json(const std::function<std::string(const fs::path&)>& rename) const;
  static Provenance from_json(const Json& json,
                              const std::function<fs::path(const std::string&)>& rename);
};

inline Strings names_of(CompiledUnit::State /*any*/) {
  return {"current", "outdated", "other-nvcc", "left-over"};
}

}  // namespace cudaci
