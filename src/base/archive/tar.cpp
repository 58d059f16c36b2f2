#include "base/archive/tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "base/text/units.hpp"

namespace cudaci {

TarReader::TarReader(ByteSource& source) : m_source(source), m_archive(archive_read_new()) {
  archive_read_support_filter_xz(m_archive);
  archive_read_support_filter_gzip(m_archive);
  archive_read_support_filter_zstd(m_archive);
  archive_read_support_format_tar(m_archive);
}

TarReader::~TarReader() { archive_read_free(m_archive); }

void TarReader::check(long status) {
  if (m_source_error) {
    std::rethrow_exception(m_source_error);
  }
  if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) {
    const char* message = archive_error_string(m_archive);
    throw DamagedData(std::string("it is corrupt or cut short: ") +
                      (message == nullptr ? "no detail" : message));
  }
}

bool TarReader::next_member(TarEntry& entry) {
  if (!std::exchange(m_opened, true)) {
    const auto read = [](archive* /*archive*/, void* context, const void** block) -> la_ssize_t {
      auto& self = *static_cast<TarReader*>(context);
      try {
        const std::string_view bytes = self.m_source.peek();
        self.m_source.consume(bytes.size());
        *block = bytes.data();
        return static_cast<la_ssize_t>(bytes.size());
      } catch (...) {  // Nothing may unwind through libarchive.
        self.m_source_error = std::current_exception();
        return ARCHIVE_FATAL;
      }
    };
    check(archive_read_open(m_archive, this, nullptr, read, nullptr));
  }
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(m_archive, &header);
  check(status);
  if (status == ARCHIVE_EOF) {
    return false;
  }

  const auto text = [](const char* value) { return std::string(value == nullptr ? "" : value); };
  entry = {.name = text(archive_entry_pathname(header)),
           .link_target = text(archive_entry_hardlink(header)),
           .size = static_cast<std::uint64_t>(archive_entry_size(header)),
           .executable = (archive_entry_perm(header) & 0111U) != 0};
  const auto type = archive_entry_filetype(header);
  if (!entry.link_target.empty()) {
    entry.kind = TarEntry::Kind::hard_link;
  } else if (type == AE_IFLNK) {
    entry.kind = TarEntry::Kind::symlink;
    entry.link_target = text(archive_entry_symlink(header));
  } else if (type != AE_IFREG) {
    entry.kind = type == AE_IFDIR ? TarEntry::Kind::folder : TarEntry::Kind::special;
  }
  return true;
}

void TarReader::read_member(const std::function<void(std::string_view)>& sink) {
  const std::string zeros(4 * k_kib, '\0');
  for (la_int64_t reached = 0;;) {
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(m_archive, &block, &size, &offset);
    check(status < ARCHIVE_OK ? ARCHIVE_FATAL : ARCHIVE_OK);
    while (reached < offset) {  // A hole of a sparse file.
      const auto part =
          std::string_view(zeros).substr(0, static_cast<std::size_t>(offset - reached));
      sink(part);
      reached += std::ssize(part);
    }
    if (status == ARCHIVE_EOF) {
      return;
    }
    sink({static_cast<const char*>(block), size});
    reached += static_cast<la_int64_t>(size);
  }
}

}  // namespace cudaci
