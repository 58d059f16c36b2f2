#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// A path as the cache knows it, such as "project/src/a.h" or "cwd/../a.h". A path outside every
/// aliased folder stays absolute. Only PathAliases turns it into one that can be opened.
class AliasedPath {
 public:
  AliasedPath() = default;
  explicit AliasedPath(std::string text) : m_text(std::move(text)) {}

  const std::string& text() const { return m_text; }
  /// With its closing slash.
  std::string_view folder() const {
    return std::string_view(m_text).substr(0, m_text.rfind('/') + 1);
  }
  /// Ends in a null character.
  std::string_view name() const { return std::string_view(m_text).substr(folder().size()); }

  bool has_alias() const { return !m_text.starts_with('/'); }
  /// It is in the toolkit, in Python's folders, or outside every aliased folder.
  bool is_installed() const { return starts_with_any(m_text, {"/", "cuda/", "python"}); }

  bool operator==(const AliasedPath&) const = default;

 private:
  std::string m_text;
};

using AliasedPaths = std::vector<AliasedPath>;

}  // namespace cudaci
