#include "base/formats/json.hpp"

#include "base/os/files.hpp"

namespace cudaci {

std::string to_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

bool is_nested_too_deep(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size() && depth <= k_deepest_json; ++i) {
    if (json[i] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (json[i] == '\\') {
        ++i;
      }
    } else {
      depth += static_cast<int>(json[i] == '[' || json[i] == '{') -
               static_cast<int>(json[i] == ']' || json[i] == '}');
    }
  }
  return depth > k_deepest_json;
}

Json parse_json_object(std::string_view text) {
  // The parser's own callback could tell too, but makes it quadratic.
  Json value = is_nested_too_deep(text) ? Json() : Json::parse(text, nullptr, false);
  return value.is_object() ? std::move(value) : Json::object();
}

Json read_json_object(const fs::path& path) { return parse_json_object(text_of(path)); }

const Json& member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(std::string(key));
  return found == object.end() ? null : *found;
}

std::string text_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

Strings texts_member(const Json& object, std::string_view key) {
  Strings texts;
  for (const Json& item : member(object, key)) {
    if (item.is_string()) {
      texts.push_back(item.get<std::string>());
    }
  }
  return texts;
}

std::uint64_t size_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_number_unsigned() ? value.get<std::uint64_t>()
                                    : number_or_zero(text_member(object, key));
}

std::vector<Json> read_json_lines(const fs::path& file) {
  std::vector<Json> objects;
  for_each_line(text_of(file),
                [&](std::string_view line) { objects.push_back(parse_json_object(line)); });
  return objects;
}

}  // namespace cudaci
