#pragma once

#include "base/os/environment.hpp"
#include "compiler/compile_log.hpp"
#include "model/provenance.hpp"
#include "model/toolchain.hpp"

namespace cudaci {

/// The compiles behind the device code in one build folder. An incremental build compiles little,
/// so this is kept from one build to the next.
class UnitLedger {
 public:
  /// Reads what earlier builds left, and finds the units that are outdated by now.
  UnitLedger(const fs::path& build_folder, fs::path project, const Toolchain& toolchain);

  /// False if no build is on record, or the last was cut short. Nothing that is there can then be
  /// vouched for.
  bool is_complete() const { return m_is_complete; }

  /// Marks the record as cut short, and has the build tool compile outdated units again, whether
  /// or not it knows of all their headers.
  void begin_build();
  /// Adds the compiles of a build that began at `started`, good or failed, and saves the record.
  /// Without `binaries`, no unit is forgotten.
  void end_build(const std::vector<CompileEvent>& compiles, const std::optional<Paths>& binaries,
                 fs::file_time_type started, const Environment& environment);

  /// Its units and written files; the rest is for the caller.
  Provenance provenance() const;

 private:
  struct Entry {
    CompiledUnit unit;
    fs::path output;
    Strings inputs;
    /// An input was written after the compile began, which a build tool does not notice.
    bool is_doubtful = false;
  };

  Entry entry_of(const CompileEvent& compile, const Environment& environment);
  const std::string& contents_of(const std::string& path);
  const std::string& version_of(const fs::path& nvcc, const Environment& environment);
  void forget_what_is_not_in(const Paths& binaries);
  void save() const;

  fs::path m_file;
  fs::path m_project;
  const Toolchain& m_toolchain;
  bool m_is_complete = false;
  std::vector<Entry> m_entries;
  /// By path, the size and time with which a build left it.
  std::map<fs::path, std::string> m_written;
  /// By path, a fingerprint; empty for a missing file.
  std::map<std::string, std::string> m_contents;
  std::map<fs::path, std::string> m_nvcc_versions;
};

}  // namespace cudaci
