#pragma once

#include "base/archive/zip.hpp"
#include "base/net/http.hpp"

namespace cudaci {

/// Looks into a zip file on a server by ranges, without fetching all of it.
class RemoteZip {
 public:
  /// `size` may be 0 if it is not known.
  RemoteZip(const HttpClient& http, Url url, std::uint64_t size);

  /// The size of all members together; nothing if the server has no ranges.
  std::optional<std::uint64_t> unpacked_size();
  /// The first small member whose name fits. Without ranges this reads through the file.
  std::string read_member(const std::function<bool(std::string_view)>& fits);

 private:
  bool load_directory();
  std::string read_range(std::uint64_t offset, std::uint64_t length) const;

  const HttpClient& m_http;
  Url m_url;
  std::uint64_t m_size;
  std::string m_tail;
  std::vector<ZipEntry> m_entries;
};

}  // namespace cudaci
