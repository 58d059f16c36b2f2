#pragma once

#include "builders/build_ledger.hpp"
#include "builders/build_runner.hpp"

namespace cudaci {

/// The project's files that a build may read without a compiler: Makefiles, templates, patches and
/// whatever it copies. The launcher sees nothing of those, so any change to one may have left a
/// generated file stale.
class OtherInputs {
 public:
  /// Notes how the files are before the build.
  explicit OtherInputs(const BuildRequest& request);

  /// It leaves out what builds made, and the contents of what the last one compiled.
  std::string fingerprint(const BuildLedger& ledger) const;
  /// For a file that the build itself has written to.
  void refresh(const fs::path& path);

 private:
  std::map<fs::path, std::string> m_stamps;
};

}  // namespace cudaci
