#include "util/json.hpp"

#include "util/strings.hpp"

namespace cudaci {

std::string to_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parse_json_object(std::string_view text) {
  // Copying a value recurses, so what is nested absurdly deep is dropped while parsing.
  constexpr int deepest = 64;
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < deepest;
  };
  Json value = Json::parse(text, is_shallow, false);
  return value.is_object() ? std::move(value) : Json::object();
}

Json read_json_object(const fs::path& path) {
  return parse_json_object(read_file_if_present(path).value_or(""));
}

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
                                    : parse_number(text_member(object, key)).value_or(0);
}

}  // namespace cudaci
