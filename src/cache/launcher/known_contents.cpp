#include "cache/launcher/known_contents.hpp"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>

#include "cache/launcher/inodes.hpp"
#include "util/fingerprint.hpp"

namespace cudaci::launcher {
namespace {

constexpr std::size_t k_slot_count = 32749;
constexpr std::size_t k_fingerprint_size = 32;

std::string stamp_of(const struct stat& status) {
  const std::array<std::int64_t, 7> numbers{static_cast<std::int64_t>(status.st_dev),
                                            static_cast<std::int64_t>(status.st_ino),
                                            status.st_size,
                                            status.st_mtim.tv_sec,
                                            status.st_mtim.tv_nsec,
                                            status.st_ctim.tv_sec,
                                            status.st_ctim.tv_nsec};
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

off_t slot_offset(const std::string& stamp) {
  return static_cast<off_t>(std::hash<std::string>()(stamp) % k_slot_count * 2 *
                            k_fingerprint_size);
}

/// Whether the file's next change is sure to show in its status. A young file can change again
/// within one tick of the clock, and a network file system reports changes late.
bool shows_every_change(const fs::path& path, const struct stat& status, std::time_t now) {
  constexpr std::time_t youngest_seconds = 2;
  // Whole seconds come from a read-only image, whose next version may give the same.
  return now - status.st_ctim.tv_sec > youngest_seconds && status.st_ctim.tv_nsec != 0 &&
         is_on_local_disk(path);
}

}  // namespace

KnownContents::KnownContents(const fs::path& notes)
    : m_table(::open((notes / "known-contents").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)),
      m_boot(read_file_start("/proc/sys/kernel/random/boot_id", 64)) {}

std::string KnownContents::slot_text(const std::string& stamp, const std::string& contents) const {
  return contents + fingerprint(m_boot + stamp + contents);
}

std::string KnownContents::recall(const struct stat& status) const {
  const std::string stamp = stamp_of(status);
  std::string slot(2 * k_fingerprint_size, '\0');
  if (::pread(m_table.get(), slot.data(), slot.size(), slot_offset(stamp)) <= 0) {
    return {};
  }
  const std::string contents = slot.substr(0, k_fingerprint_size);
  return slot == slot_text(stamp, contents) ? contents : "";
}

std::string KnownContents::learn(const fs::path& path, std::time_t now) const {
  struct stat before{};
  struct stat after{};
  if (::stat(path.c_str(), &before) != 0 || !S_ISREG(before.st_mode)) {
    return {};
  }
  const auto text = read_file_if_present(path);
  if (!text) {
    return {};
  }
  std::string contents = fingerprint(*text);
  const std::string stamp = stamp_of(before);
  if (!m_boot.empty() && shows_every_change(path, before, now) &&
      ::stat(path.c_str(), &after) == 0 && stamp_of(after) == stamp) {
    const std::string slot = slot_text(stamp, contents);
    std::ignore = ::pwrite(m_table.get(), slot.data(), slot.size(), slot_offset(stamp));
  }
  return contents;
}

}  // namespace cudaci::launcher
