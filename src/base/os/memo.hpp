#pragma once

#include "base/os/environment.hpp"
#include "base/os/fingerprint.hpp"

namespace cudaci {

/// An answer that is slow to find, kept in a small file. Losing it only costs time.
class Memo {
 public:
  Memo(const fs::path& folder, const Strings& question)
      : m_file(folder / short_fingerprint(question)) {}

  const fs::path& file() const { return m_file; }
  /// Empty if there is none, or it is damaged.
  Strings read() const;
  /// Does nothing in a folder that cannot be written to.
  void write(const Strings& answer) const;

 private:
  fs::path m_file;
};

/// What a program prints for a flag such as --version. The answer is kept under `memos` until the
/// program changes. A script is asked every time, since it may start anything.
std::string ask_once(const fs::path& program, const std::string& flag,
                     const Environment& environment, const fs::path& memos);

}  // namespace cudaci
