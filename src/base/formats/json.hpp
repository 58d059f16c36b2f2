#pragma once

#include <nlohmann/json.hpp>

#include "base/text/paths.hpp"

namespace cudaci {

using Json = nlohmann::json;

/// Indented JSON in which bytes that are not UTF-8 are replaced instead of refused.
std::string to_text(const Json& value);
/// Copying a value recurses, so deeper text is not parsed.
inline constexpr int k_deepest_json = 64;
bool is_nested_too_deep(std::string_view json);

/// The object in `text`; an empty one if it holds anything else.
Json parse_json_object(std::string_view text);
/// The object in a file; an empty one if the file is missing or damaged.
Json read_json_object(const fs::path& path);

/// A member, or null if it is missing or `object` is no object. Never throws.
const Json& member(const Json& object, std::string_view key);
/// A string member, or "" if it is missing or of another type.
std::string text_member(const Json& object, std::string_view key);
/// The strings in an array member; a lone string counts as one.
std::vector<std::string> texts_member(const Json& object, std::string_view key);
/// A size given as a number or as digits in a string; 0 if it is neither.
std::uint64_t size_member(const Json& object, std::string_view key);

/// The object on each line of a file.
std::vector<Json> read_json_lines(const fs::path& file);

}  // namespace cudaci
