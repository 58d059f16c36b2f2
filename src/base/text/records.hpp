#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// Joins arbitrary byte strings so that they can be told apart again: "LENGTH:BYTES" each.
inline std::string pack_fields(const Strings& fields) {
  std::string packed;
  for (const auto& field : fields) {
    packed.append(std::to_string(field.size())).append(":").append(field);
  }
  return packed;
}

/// The reverse of pack_fields; nothing if the text is damaged.
inline std::optional<Strings> unpack_fields(std::string_view packed) {
  Strings fields;
  while (!packed.empty()) {
    const auto length = parse_number(before_any(packed, ":"));
    const std::size_t colon = packed.find(':');
    if (!length || colon == std::string_view::npos || *length > packed.size() - colon - 1) {
      return std::nullopt;
    }
    fields.emplace_back(packed.substr(colon + 1, *length));
    packed.remove_prefix(colon + 1 + *length);
  }
  return fields;
}

/// The same; empty if the text is damaged.
inline Strings unpack_list(std::string_view packed) {
  return unpack_fields(packed).value_or(Strings());
}

}  // namespace cudaci
