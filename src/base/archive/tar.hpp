#pragma once

#include <exception>

#include "base/formats/byte_source.hpp"
#include "base/os/guardian.hpp"
#include "base/text/paths.hpp"

struct archive;

namespace cudaci {

struct TarEntry {
  enum class Kind : std::uint8_t { file, folder, symlink, hard_link, special };

  std::string name;
  Kind kind = Kind::file;
  std::string link_target;
  std::uint64_t size = 0;
  bool executable = false;
};

/// Reads a tar file, plain or compressed with xz, gzip or zstd, from front to back.
/// Throws DamagedData.
class TarReader {
 public:
  explicit TarReader(ByteSource& source);
  TarReader(const TarReader&) = delete;
  TarReader& operator=(const TarReader&) = delete;
  ~TarReader();

  /// Moves to the next member; false at the end.
  bool next_member(TarEntry& entry);
  void read_member(const std::function<void(std::string_view)>& sink);

 private:
  void check(long status);

  ByteSource& m_source;
  archive* m_archive;
  bool m_opened = false;
  std::exception_ptr m_source_error;
};

}  // namespace cudaci
