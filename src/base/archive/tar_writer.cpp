#include "base/archive/tar_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "base/archive/tar.hpp"
#include "base/os/files.hpp"
#include "base/os/system.hpp"

namespace cudaci {

TarWriter::TarWriter(fs::path path)
    : m_path(std::move(path)),
      m_partial(m_path.string() + "." + std::to_string(process_id()) + ".partial"),
      m_archive(archive_write_new()) {
  make_folders(m_path.parent_path());
  archive_write_set_format_gnutar(m_archive);
  const fs::path ending = m_path.extension();
  if (ending == ".zst") {
    archive_write_add_filter_zstd(m_archive);
  }
  if (ending == ".xz") {
    archive_write_add_filter_xz(m_archive);
  }
  if (ending == ".gz" || ending == ".tgz") {
    archive_write_add_filter_gzip(m_archive);
  }
  // A constructor that throws runs no destructor.
  if (archive_write_open_filename(m_archive, m_partial.c_str()) != ARCHIVE_OK) {
    const int error_number = archive_errno(m_archive);
    discard();
    throw file_error("write", m_path, error_number);
  }
}

TarWriter::~TarWriter() { discard(); }

void TarWriter::discard() {
  archive_write_free(m_archive);
  remove_tree(m_partial);
}

void TarWriter::check(std::int64_t status) const {
  if (status < 0) {
    throw file_error("write", m_path, archive_errno(m_archive));
  }
}

void TarWriter::begin_member(const std::string& name, std::uint64_t size, mode_t mode,
                             const std::string& link_target) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_copy_pathname(entry.get(), name.c_str());
  archive_entry_set_filetype(entry.get(), link_target.empty() ? AE_IFREG : AE_IFLNK);
  archive_entry_set_perm(entry.get(), mode);
  archive_entry_set_size(entry.get(), static_cast<std::int64_t>(size));
  if (!link_target.empty()) {
    archive_entry_copy_symlink(entry.get(), link_target.c_str());
  }
  if (const int status = archive_write_header(m_archive, entry.get()); status != ARCHIVE_WARN) {
    check(status);
  }
}

void TarWriter::write(std::string_view bytes) {
  check(archive_write_data(m_archive, bytes.data(), bytes.size()));
}

void TarWriter::add_text(const std::string& name, std::string_view text) {
  begin_member(name, text.size(), 0644);
  write(text);
}

void TarWriter::add_file(const std::string& name, const fs::path& source) {
  begin_member(name, fs::file_size(source), is_executable(source) ? 0755 : 0644);
  read_in_blocks(source, [&](std::string_view bytes) { write(bytes); });
}

void TarWriter::add_symlink(const std::string& name, const std::string& target) {
  begin_member(name, 0, 0644, target);
}

void TarWriter::finish() {
  check(archive_write_close(m_archive));
  move_file(m_partial, m_path);
}

}  // namespace cudaci
