#include "cache/launcher/inodes.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>

namespace cudaci::launcher {

std::optional<FileId> identity_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return FileId(status.st_dev, status.st_ino);
}

bool visit_entries(const std::string& folder,
                   const std::function<void(std::string_view name, ino_t inode)>& visit) {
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
    visit(static_cast<const char*>(entry->d_name), entry->d_ino);
  }
}

}  // namespace cudaci::launcher
