#pragma once

#include "model/package.hpp"
#include "packages/wheel_name.hpp"

namespace cudaci {

/// A wheel as an index lists it.
struct IndexEntry {
  std::string file;
  WheelName wheel;
  /// As written: it may be relative to the page.
  std::string link;
  /// Empty, or 0, where the index does not say.
  std::string sha256;
  std::uint64_t size = 0;
  bool yanked = false;
  bool has_metadata_file = false;
  std::string metadata_sha256;
};

/// The wheels on a project's page of the simple API, in its JSON (PEP 691) or HTML (PEP 503) form.
std::vector<IndexEntry> parse_index_page(std::string_view page);

}  // namespace cudaci
