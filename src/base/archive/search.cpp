#include "base/archive/search.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "base/os/files.hpp"

namespace cudaci {
namespace {

/// A wheel in a tar file in a zip file is three deep.
constexpr int k_deepest_nesting = 6;

/// The compressed data after the last line of a self-extracting script; empty for any other file.
std::string_view payload_of(std::string_view script) {
  using namespace std::string_view_literals;
  std::size_t start = std::string_view::npos;
  if (script.starts_with("#!")) {
    for (const auto magic : {"\n\x1F\x8B\x08"sv, "\n\xFD\x37zXZ"sv, "\n\x28\xB5\x2F\xFD"sv,
                             "\nBZh9"sv, "\nPK\x03\x04"sv}) {
      start = std::min(start, script.find(magic));
    }
  }
  return start == std::string_view::npos ? "" : script.substr(start + 1);
}

bool search_unpacked(const fs::path& path, std::string_view text, int depth) {
  if (file_contains(path, text)) {
    return true;
  }
  if (depth == k_deepest_nesting) {
    return false;
  }
  const MappedFile file(path);
  if (const std::string_view payload = payload_of(file.bytes()); !payload.empty()) {
    const TemporaryFolder scratch;
    write_file(scratch.path() / "payload", payload);
    return search_unpacked(scratch.path() / "payload", text, depth + 1);
  }
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
        archive_read_support_filter_xz, archive_read_support_filter_lzma,
        archive_read_support_filter_lz4, archive_read_support_filter_zstd,
        archive_read_support_filter_rpm, archive_read_support_format_tar,
        archive_read_support_format_zip, archive_read_support_format_7zip,
        archive_read_support_format_ar, archive_read_support_format_cpio,
        archive_read_support_format_iso9660, archive_read_support_format_raw}) {
    support(reader.get());
  }
  constexpr std::size_t block_size = 65536;
  if (archive_read_open_filename(reader.get(), path.c_str(), block_size) != ARCHIVE_OK) {
    return false;
  }
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) == ARCHIVE_OK ||
                       status == ARCHIVE_WARN;) {
    const bool is_plain_file = archive_format(reader.get()) == ARCHIVE_FORMAT_RAW &&
                               archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE;
    if (is_plain_file) {
      return false;
    }
    const TemporaryFolder scratch;
    const fs::path member = scratch.path() / "member";
    archive_read_data_into_fd(reader.get(), Fd::for_updating(member).get());
    if (search_unpacked(member, text, depth + 1)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool file_or_archive_contains(const fs::path& path, std::string_view text) {
  return search_unpacked(path, text, 0);
}

}  // namespace cudaci
