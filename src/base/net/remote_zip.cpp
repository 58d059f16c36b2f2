#include "base/net/remote_zip.hpp"

#include "base/net/download.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::uint64_t k_tail_size = 96 * k_kib;
constexpr std::uint64_t k_largest_member = 16 * k_mib;

std::string read_first_fitting(ByteSource& source,
                               const std::function<bool(std::string_view)>& fits) {
  ZipReader reader(source);
  for (ZipEntry entry; reader.next_member(entry);) {
    const bool wanted = fits(entry.name);
    std::string contents;
    reader.read_member(entry, [&](std::string_view bytes) {
      if (wanted) {
        contents += bytes;
      }
      if (contents.size() > k_largest_member) {
        throw DamagedData(entry.name + " is too large");
      }
    });
    if (wanted) {
      return contents;
    }
  }
  throw DamagedData("it holds no metadata");
}

}  // namespace

RemoteZip::RemoteZip(const HttpClient& http, Url url, std::uint64_t size)
    : m_http(http), m_url(std::move(url)), m_size(size) {}

std::string RemoteZip::read_range(std::uint64_t offset, std::uint64_t length) const {
  if (offset >= m_size) {
    throw DamagedData("its directory is corrupt");
  }
  length = std::min(length, m_size - offset);
  const std::uint64_t tail_start = m_size - m_tail.size();
  if (offset >= tail_start) {
    return m_tail.substr(offset - tail_start, length);
  }
  HttpResponse response = m_http.get({.url = m_url, .offset = offset, .length = length});
  response.require_ok();
  return std::move(response.body);
}

bool RemoteZip::load_directory() {
  if (m_size == 0) {
    m_size = m_http.size_of(m_url).value_or(0);
  }
  const std::uint64_t length = std::min(m_size, k_tail_size);
  if (length == 0) {
    return false;
  }
  const bool whole = length == m_size;
  HttpResponse response = m_http.get({.url = m_url,
                                      .offset = m_size - length,
                                      .length = whole ? 0 : length,
                                      .needs_range = !whole});
  response.require_ok();
  if (response.body.size() != length) {
    return false;
  }
  m_tail = std::move(response.body);
  const std::string directory = read_range(zip_directory_offset(m_tail), m_size);
  MemorySource source(directory);
  m_entries = ZipReader(source).read_directory();
  return true;
}

std::optional<std::uint64_t> RemoteZip::unpacked_size() {
  try {
    if (!load_directory()) {
      return std::nullopt;
    }
  } catch (const DamagedData&) {
    return std::nullopt;  // Unpacking it will say what is wrong.
  }
  std::uint64_t total = 0;
  for (const auto& entry : m_entries) {
    total += entry.size;
  }
  return total;
}

std::string RemoteZip::read_member(const std::function<bool(std::string_view)>& fits) {
  try {
    if (!load_directory()) {
      Download download(m_http, {.url = m_url});
      return read_first_fitting(download, fits);
    }
    const auto entry = std::ranges::find_if(m_entries, fits, &ZipEntry::name);
    if (entry == m_entries.end()) {
      throw DamagedData("it holds no metadata");
    }
    const std::uint64_t room_for_headers = 4 * k_kib;
    const std::string member = read_range(
        entry->offset, std::min(entry->compressed_size, k_largest_member) + room_for_headers);
    MemorySource source(member);
    return read_first_fitting(source, fits);
  } catch (const DamagedData& problem) {
    throw unavailable(fmt::format("{} is damaged: {}", m_url.display(), problem.what()),
                      "try again, or use another index");
  }
}

}  // namespace cudaci
