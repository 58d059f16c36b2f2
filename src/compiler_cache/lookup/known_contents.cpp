#include "compiler_cache/lookup/known_contents.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/system.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_fingerprint_size = 32;
constexpr std::size_t k_slot_size = 2 * k_fingerprint_size;
constexpr std::size_t k_bucket_size = 4 * k_slot_size;
constexpr std::size_t k_bucket_count = 16381;

std::string stamp_of(const FileStatus& status) {
  const std::array<std::int64_t, 5> numbers{static_cast<std::int64_t>(status.id.first),
                                            static_cast<std::int64_t>(status.id.second),
                                            status.size, status.modified, status.changed};
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

std::uint64_t bucket_offset(const std::string& stamp) {
  return std::hash<std::string>()(stamp) % k_bucket_count * k_bucket_size;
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

std::string KnownContents::bucket_of(const std::string& stamp) const {
  std::string bucket(k_bucket_size, '\0');
  return m_table.read_at(bucket_offset(stamp), bucket) ? bucket : std::string(k_bucket_size, '\0');
}

std::string KnownContents::recall(const FileStatus& status) const {
  const std::string stamp = stamp_of(status);
  const std::string bucket = bucket_of(stamp);
  for (std::size_t at = 0; at < k_bucket_size; at += k_slot_size) {
    std::string contents = bucket.substr(at, k_fingerprint_size);
    if (bucket.compare(at, k_slot_size, slot_text(stamp, contents)) == 0) {
      return contents;
    }
  }
  return {};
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
    const std::string newest_first = slot_text(stamp, contents) + bucket_of(stamp);
    m_table.write_at(bucket_offset(stamp), newest_first.substr(0, k_bucket_size));
  }
  return contents;
}

}  // namespace cudaci
