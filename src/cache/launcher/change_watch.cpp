#include "cache/launcher/change_watch.hpp"

#include <sys/stat.h>

#include "util/files.hpp"

namespace cudaci::launcher {
namespace {

auto as_pair(const timespec& moment) { return std::pair(moment.tv_sec, moment.tv_nsec); }

/// Empty if the folder cannot be read; any other holds at least a dot.
std::map<std::string, ino_t> inodes_in(const std::string& folder) {
  std::map<std::string, ino_t> inodes;
  visit_entries(folder, [&](std::string_view name, ino_t inode) { inodes.emplace(name, inode); });
  return inodes;
}

std::optional<ino_t> inode_named(const std::map<std::string, ino_t>& inodes,
                                 const std::string& name) {
  const auto found = inodes.find(name);
  return found == inodes.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

ChangeWatch::ChangeWatch(const Strings& folders) {
  ::clock_gettime(CLOCK_REALTIME, &m_started);
  for (const auto& folder : folders) {
    const auto identity = identity_of(folder);
    m_folders.emplace(folder, identity);
    if (identity && !m_listings.contains(*identity)) {
      m_listings.emplace(*identity, inodes_in(folder));
    }
  }
}

bool ChangeWatch::saw_change(const Strings& paths) const {
  Listings current;
  const auto changed = [&](const std::string& path) { return may_have_changed(path, current); };
  const auto replaced = [](const auto& folder) {
    return identity_of(folder.first) != folder.second;
  };
  return std::ranges::any_of(paths, changed) || std::ranges::any_of(m_folders, replaced);
}

bool ChangeWatch::is_after_start(const timespec& moment) const {
  return as_pair(moment) > as_pair(m_started);
}

bool ChangeWatch::may_have_changed(std::string path, Listings& current) const {
  constexpr int most_links = 40;
  for (int links = 0; links <= most_links; ++links) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) {
      return entry_changed(path, current).value_or(true);
    }
    if (is_after_start(status.st_ctim)) {
      // A folder's ctime also moves when a build writes into it, and a stored file's when a new
      // toolkit root links to it.
      const bool may_be_harmless =
          S_ISDIR(status.st_mode) || (status.st_nlink > 1 && !is_after_start(status.st_mtim));
      // A move sets the ctime alone. In-source builds write into folders at every depth, and would
      // never hit if each of those were taken for moved.
      const bool looks_moved = as_pair(status.st_ctim) != as_pair(status.st_mtim);
      if (!may_be_harmless || entry_changed(path, current).value_or(looks_moved)) {
        return true;
      }
    }
    if (!S_ISLNK(status.st_mode)) {
      return false;
    }
    std::error_code gone;
    path = fs::path(path).parent_path() / fs::read_symlink(path, gone);
    if (gone) {
      return true;
    }
  }
  return false;  // A loop of old links led nowhere before, too.
}

/// Whether the name has come or gone, or now means another inode. Nothing if its folder has changed
/// and was not listed.
std::optional<bool> ChangeWatch::entry_changed(std::string path, Listings& current) const {
  for (;;) {
    const std::string name = fs::path(path).filename();
    const std::string folder = contains(path, "/") ? fs::path(path).parent_path() : ".";
    struct stat status{};
    if (folder == path) {
      return false;
    }
    if (name.empty() || ::stat(folder.c_str(), &status) != 0) {
      path = folder;
      continue;
    }
    if (is_one_of(name, {".", ".."}) || !is_after_start(status.st_ctim)) {
      return false;
    }
    const auto before = m_listings.find({status.st_dev, status.st_ino});
    if (before == m_listings.end() || before->second.empty()) {
      return std::nullopt;
    }
    const auto [now, is_new] = current.try_emplace(before->first);
    if (is_new) {
      now->second = inodes_in(folder);
    }
    return inode_named(before->second, name) != inode_named(now->second, name);
  }
}

}  // namespace cudaci::launcher
