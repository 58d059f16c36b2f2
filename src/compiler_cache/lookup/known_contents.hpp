#pragma once

#include "base/os/file_status.hpp"

namespace cudaci {

/// Fingerprints of files, remembered by inode and times, so that a header is read once and not once
/// for each compile.
///
/// The table is a file that all launchers share without a lock. A slot carries its own checksum, so
/// a torn or damaged one only costs a read. Slots come in buckets, or two headers with one hash
/// would push each other out in every compile.
class KnownContents {
 public:
  explicit KnownContents(const fs::path& memos);

  /// Empty unless a file with this very status has been read before.
  std::string recall(const FileStatus& status) const;
  /// Reads a file; empty if that fails. `now` is in seconds since 1970.
  std::string learn(const fs::path& path, std::time_t now) const;

 private:
  std::string bucket_of(const std::string& stamp) const;
  std::string slot_text(const std::string& stamp, const std::string& contents) const;

  Fd m_table;
  /// Inodes mean nothing on another machine, or after a start from another disk image.
  std::string m_boot;
};

}  // namespace cudaci
