#pragma once

#include "util/files.hpp"

struct archive;
namespace cudaci {

/// Writes a tar file, compressed as its name says: .zst, .xz, .gz or .tgz. The file appears only
/// once `finish` has succeeded.
class TarWriter {
 public:
  explicit TarWriter(fs::path path);
  TarWriter(const TarWriter&) = delete;
  TarWriter& operator=(const TarWriter&) = delete;
  ~TarWriter();

  void add_text(const std::string& name, std::string_view text);
  void add_file(const std::string& name, const fs::path& source);
  void add_symlink(const std::string& name, const std::string& target);
  void finish();

 private:
  void begin_member(const std::string& name, std::uint64_t size, bool executable,
                    const std::string& link_target = {});
  void write(std::string_view bytes);
  void check(bool ok) const;

  fs::path m_path;
  fs::path m_partial;
  archive* m_archive;
};

}  // namespace cudaci
