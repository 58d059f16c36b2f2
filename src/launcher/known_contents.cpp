#include "launcher/known_contents.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/system.hpp"

namespace cudaci::launcher {
namespace {

constexpr std::size_t k_slot_count = 32749;
constexpr std::size_t k_fingerprint_size = 32;

std::string stamp_of(const FileStatus& status) {
  const std::array<std::int64_t, 5> numbers{static_cast<std::int64_t>(status.id.first),
                                            static_cast<std::int64_t>(status.id.second),
                                            status.size, status.modified, status.changed};
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

std::uint64_t slot_offset(const std::string& stamp) {
  return std::hash<std::string>()(stamp) % k_slot_count * 2 * k_fingerprint_size;
}

/// Whether the file's next change is sure to show in its status. A young file can change again
/// within one tick of the clock, and a network file system reports changes late.
bool shows_every_change(const fs::path& path, const FileStatus& status, std::time_t now) {
  constexpr std::time_t youngest_seconds = 2;
  constexpr std::int64_t second = 1'000'000'000;
  // An image's files have whole seconds, and its next version may give the same.
  return now - (status.changed / second) > youngest_seconds &&
         (status.changed % second != 0 || !may_be_in_image(path)) && is_on_local_disk(path);
}

}  // namespace

KnownContents::KnownContents(const fs::path& memos)
    : m_table(Fd::for_updating(memos / "known-contents")), m_boot(boot_id()) {}

std::string KnownContents::slot_text(const std::string& stamp, const std::string& contents) const {
  return contents + fingerprint(m_boot + stamp + contents);
}

std::string KnownContents::recall(const FileStatus& status) const {
  const std::string stamp = stamp_of(status);
  std::string slot(2 * k_fingerprint_size, '\0');
  if (!m_table.read_at(slot_offset(stamp), slot)) {
    return {};
  }
  const std::string contents = slot.substr(0, k_fingerprint_size);
  return slot == slot_text(stamp, contents) ? contents : "";
}

std::string KnownContents::learn(const fs::path& path, std::time_t now) const {
  const auto before = FileStatus::of(path);
  if (!before || before->kind != FileStatus::Kind::file) {
    return {};
  }
  const auto text = read_file_if_present(path);
  if (!text) {
    return {};
  }
  std::string contents = fingerprint(*text);
  if (!m_boot.empty() && shows_every_change(path, *before, now) && FileStatus::of(path) == before) {
    const std::string stamp = stamp_of(*before);
    m_table.write_at(slot_offset(stamp), slot_text(stamp, contents));
  }
  return contents;
}

}  // namespace cudaci::launcher
