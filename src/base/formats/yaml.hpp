#pragma once

#include "base/text/error.hpp"
#include "base/text/paths.hpp"

namespace cudaci {

/// A YAML value in which every scalar is text, and which knows where it was written.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;
  /// The items of a list, or the values of a map.
  std::vector<YamlNode> children;
  /// In a map, the key of this value.
  std::string key;
  /// "FILE:LINE", or the name of the flag or variable that gave it.
  std::string origin;

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  /// A map's value; a null with this map's origin if the key is missing.
  YamlNode at(std::string_view wanted) const;
  /// A usage error that starts with the origin.
  Error error(const std::string& message, std::string hint = {}) const;
  /// The text of a scalar that must be there.
  const std::string& required_text() const;
  /// A list's items; a scalar's, if it is written as [a, b]; else the value alone.
  std::vector<YamlNode> items() const;
  /// The items, further split at commas, semicolons and white space.
  std::vector<YamlNode> words() const;
  /// Refuses anything but a map of the given keys, and suggests the nearest.
  void require_keys_from(const Strings& known) const;
};

/// In the nodes' origins.
enum class LineNumbers : std::uint8_t { shown, left_out };

/// Parses one document. Refuses duplicate keys, more than 1 MiB, more than 16 levels, and more
/// than 100,000 values or 4 MiB once aliases are expanded.
YamlNode parse_yaml(std::string_view text, const std::string& name,
                    LineNumbers line_numbers = LineNumbers::shown);
/// Messages give its path from `shown_from`, if it lies there.
YamlNode read_yaml_file(const fs::path& path, const fs::path& shown_from);

}  // namespace cudaci
