#pragma once

#include "base/formats/byte_source.hpp"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's

namespace cudaci {

struct ZipEntry {
  std::string name;
  std::uint64_t compressed_size = 0;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  std::uint16_t method = 0;
  std::uint16_t flags = 0;
  bool is_zip64 = false;
  /// Only the directory at the end of the file has these two.
  std::uint32_t unix_mode = 0;
  std::uint64_t offset = 0;

  bool is_link() const { return (unix_mode & 0170000U) == 0120000U; }
};

/// Reads a zip file from front to back, so that it can be unpacked while it arrives.
/// Every method throws DamagedData if the bytes are no sound zip file.
class ZipReader {
 public:
  explicit ZipReader(ByteSource& source);
  ~ZipReader();

  /// Reads the next member's header; false where the directory begins.
  bool next_member(ZipEntry& entry);
  /// Unpacks that member into `sink`, and checks its size and CRC.
  void read_member(ZipEntry& entry, const std::function<void(std::string_view)>& sink);
  /// Reads the directory that follows the members.
  std::vector<ZipEntry> read_directory();

 private:
  void copy_stored(const ZipEntry& entry, const std::function<void(std::string_view)>& sink);
  void inflate(const ZipEntry& entry, const std::function<void(std::string_view)>& sink);
  void read_descriptor(ZipEntry& entry);

  ByteSource& m_source;
  std::unique_ptr<inflate_state> m_inflater;
  std::string m_output;
};

/// Where the directory starts, from the last bytes of a zip file.
std::uint64_t zip_directory_offset(std::string_view tail);

std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes);

}  // namespace cudaci
