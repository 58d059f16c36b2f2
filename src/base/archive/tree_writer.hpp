#pragma once

#include <ranges>

#include "base/archive/tar.hpp"
#include "base/archive/zip.hpp"
#include "base/os/file_status.hpp"

namespace cudaci {

/// A file or link in a folder tree, with enough about it to notice damage.
struct TreeEntry {
  /// Relative to the tree.
  std::string path;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool executable = false;
  /// Empty unless it is a symbolic link.
  std::string link_target;
};

using TreeListing = std::vector<TreeEntry>;

/// Writes an archive's members into an empty folder and nowhere else. Throws DamagedData for a
/// member that would land outside, a link that leads out, or more than the limit.
class TreeWriter {
 public:
  TreeWriter(fs::path root, std::uint64_t size_limit);

  /// Refuses a member at once if the size that it announces passes the limit.
  void begin_file(std::string_view name, std::uint64_t announced_size);
  void write(std::string_view bytes);
  void end_file(std::uint32_t crc);
  void make_executable(std::string_view name);
  void add_folder(std::string_view name);
  void add_symlink(std::string_view name, std::string_view target);
  void add_hard_link(std::string_view name, std::string_view existing);
  /// Turns a file that was written into a link to the path that it holds, as zip stores links.
  void turn_into_symlink(std::string_view name);

  /// Creates the symbolic links, last so that nothing is written through one.
  TreeListing finish();

 private:
  TreeEntry& add_entry(std::string_view name);
  TreeEntry& existing_file(std::string_view name);
  void make_parents(const std::string& path);
  void check_room(std::uint64_t more) const;

  fs::path m_root;
  OpenFolder m_open_root;
  std::uint64_t m_size_limit;
  std::uint64_t m_written = 0;
  std::map<std::string, TreeEntry> m_entries;
  std::set<std::string> m_folders;
  Fd m_file;
  TreeEntry* m_current = nullptr;
};

/// A member's name without "." parts or extra slashes. Throws DamagedData if it leads outside.
std::string safe_member_path(std::string_view name);

inline TreeListing listing_of(const std::map<std::string, TreeEntry>& by_path) {
  const auto entries = std::views::values(by_path);
  return {entries.begin(), entries.end()};
}

}  // namespace cudaci
