#pragma once

#include <sys/types.h>

#include "base/os/files.hpp"

namespace cudaci {

using FileId = std::pair<std::uint64_t, std::uint64_t>;

struct FileStatus {
  enum class Kind : std::uint8_t { file, folder, link, special };

  Kind kind = Kind::special;
  /// Its device and inode.
  FileId id;
  std::int64_t size = 0;
  /// Nanoseconds since 1970: of the last write, and of the last change of any kind.
  std::int64_t modified = 0;
  std::int64_t changed = 0;

  /// Nothing if there is no such file. Only the second does not follow a last link.
  static std::optional<FileStatus> of(const std::string& path);
  static std::optional<FileStatus> of_entry(const std::string& path);
  bool operator==(const FileStatus&) const = default;
};

/// An open folder, so that the kernel does not walk to it again for each name under it.
class OpenFolder {
 public:
  OpenFolder() = default;
  /// If it cannot be opened, only absolute names work.
  explicit OpenFolder(fs::path path);

  bool is_open() const { return static_cast<bool>(m_folder); }
  std::optional<FileStatus> status_of(const char* name) const;
  void make_folder(const std::string& name) const;
  /// Reserving its size finds a full disk early, and spares the file system some bookkeeping.
  Fd create_file(const std::string& name, std::uint64_t reserved) const;
  void make_executable(const std::string& name) const;

 private:
  fs::path m_path;
  Fd m_folder;
};

/// What `path` leads to; nothing if there is no such file or folder.
std::optional<FileId> identity_of(const std::string& path);

/// Whether every change to `path` goes through this kernel, as on no network file system.
bool is_on_local_disk(const std::string& path);
/// On a read-only mount or an overlay.
bool may_be_in_image(const std::string& path);

/// Passes each name in a folder to `visit`, the dots too. False if not all could be read.
bool visit_entries(const std::string& folder,
                   const std::function<void(std::string_view name)>& visit);

}  // namespace cudaci
