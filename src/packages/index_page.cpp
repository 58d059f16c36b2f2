#include "packages/index_page.hpp"

#include "base/formats/json.hpp"
#include "base/formats/sha256.hpp"
#include "base/text/percent_encoding.hpp"

namespace cudaci {
namespace {

using Attributes = std::map<std::string, std::string>;

void add_if_wheel(std::vector<IndexEntry>& entries, IndexEntry entry) {
  auto wheel = WheelName::parse(entry.file);
  if (!wheel || entry.link.empty()) {
    return;
  }
  entry.wheel = std::move(*wheel);
  entry.sha256 = lowercase(entry.sha256);
  if (!is_sha256(entry.sha256)) {
    entry.sha256.clear();
  }
  entries.push_back(std::move(entry));
}

std::vector<IndexEntry> parse_json(std::string_view page) {
  const auto is_set = [](const Json& value) { return !value.is_null() && value != false; };
  std::vector<IndexEntry> entries;
  const Json document = parse_json_object(page);
  for (const Json& file : member(document, "files")) {
    const Json& metadata =
        member(file, file.contains("core-metadata") ? "core-metadata" : "dist-info-metadata");
    add_if_wheel(entries, {.file = text_member(file, "filename"),
                           .link = text_member(file, "url"),
                           .sha256 = text_member(member(file, "hashes"), "sha256"),
                           .size = size_member(file, "size"),
                           .yanked = is_set(member(file, "yanked")),
                           .has_metadata_file = is_set(metadata),
                           .metadata_sha256 = text_member(metadata, "sha256")});
  }
  return entries;
}

std::string decode_entities(std::string_view text) {
  std::string result(text);
  for (const auto& [entity, character] : {std::pair{"&#43;", "+"},
                                          {"&#x2B;", "+"},
                                          {"&#61;", "="},
                                          {"&#x3D;", "="},
                                          {"&#x2F;", "/"},
                                          {"&#38;", "&"},
                                          {"&amp;", "&"}}) {
    result = replace_all(result, entity, character);
  }
  return result;
}

/// Reads a tag's attributes, and leaves `rest` at the end of the tag.
Attributes take_attributes(std::string_view& rest) {
  Attributes attributes;
  for (rest = trim(rest); !rest.empty() && !starts_with_any(rest, {">", "<"}); rest = trim(rest)) {
    const std::string_view name = before_any(rest, "=<> \t\r\n");
    rest = trim(rest.substr(name.size()));
    std::string_view value;
    if (rest.starts_with('=')) {
      rest = trim(rest.substr(1));
      const bool quoted = starts_with_any(rest, {"\"", "'"});
      value = quoted ? before_any(rest.substr(1), rest.substr(0, 1)) : before_any(rest, "> \t\r\n");
      rest.remove_prefix(std::min(value.size() + (quoted ? 2 : 0), rest.size()));
    }
    attributes[lowercase(name)] = decode_entities(value);
  }
  return attributes;
}

std::vector<IndexEntry> parse_html(std::string_view rest) {
  std::vector<IndexEntry> entries;
  for (rest = after(rest, "<"); !rest.empty(); rest = after(rest, "<")) {
    if (rest.starts_with("!--")) {
      rest = after(rest, "-->");
    } else if (rest.size() > 1 && (rest[0] == 'a' || rest[0] == 'A') &&
               trim(rest.substr(1, 1)).empty()) {
      rest.remove_prefix(1);
      Attributes attributes = take_attributes(rest);
      const std::string& link = attributes["href"];
      const std::string_view path = before_any(link, "?#");
      const char* metadata = attributes.contains("data-core-metadata") ? "data-core-metadata"
                                                                       : "data-dist-info-metadata";
      add_if_wheel(
          entries,
          {.file = percent_decode(path.substr(path.rfind('/') + 1)),
           .link = link,
           .sha256 = std::string(before_any(after(after(link, "#"), "sha256="), "&")),
           .yanked = attributes.contains("data-yanked"),
           .has_metadata_file = attributes.contains(metadata) && attributes[metadata] != "false",
           .metadata_sha256 = std::string(after(attributes[metadata], "sha256="))});
    }
  }
  return entries;
}

}  // namespace

std::vector<IndexEntry> parse_index_page(std::string_view page) {
  return trim(page).starts_with('{') ? parse_json(page) : parse_html(page);
}

}  // namespace cudaci
