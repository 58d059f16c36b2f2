#pragma once

#include <exception>

#include "base/formats/byte_source.hpp"
#include "base/os/guardian.hpp"
#include "base/text/paths.hpp"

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
  void begin_member(const std::string& name, std::uint64_t size, mode_t mode,
                    const std::string& link_target = {});
  void write(std::string_view bytes);
  void check(std::int64_t status) const;
  void discard();

  fs::path m_path;
  fs::path m_partial;
  PendingCleanup m_cleanup{{.trees = {m_partial}}};
  archive* m_archive;
};

}  // namespace cudaci
