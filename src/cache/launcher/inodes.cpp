#include "cache/launcher/inodes.hpp"

#include <dirent.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <cerrno>
#include <memory>

#include "util/strings.hpp"

namespace cudaci::launcher {

std::optional<FileId> identity_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return FileId(status.st_dev, status.st_ino);
}

bool is_on_local_disk(const std::string& path) {
  constexpr std::uint32_t xfs_magic = 0x58465342;
  constexpr std::uint32_t zfs_magic = 0x2fc12fc1;
  struct statfs file_system{};
  return ::statfs(path.c_str(), &file_system) == 0 &&
         has(std::vector<std::uint32_t>{EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                        OVERLAYFS_SUPER_MAGIC, xfs_magic, zfs_magic},
             static_cast<std::uint32_t>(file_system.f_type));
}

bool visit_entries(const std::string& folder,
                   const std::function<void(std::string_view name)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream) {
    return false;
  }
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) {
      return errno == 0;
    }
    visit(static_cast<const char*>(entry->d_name));
  }
}

}  // namespace cudaci::launcher
