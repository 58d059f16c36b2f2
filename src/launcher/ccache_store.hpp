#pragma once

#include "launcher/compile_job.hpp"

namespace cudaci::launcher {

/// Set only for the launcher that ccache starts as its compiler.
inline constexpr const char* k_scratch_variable = "CUDA_CI_LAUNCHER_SCRATCH";

/// The compiler cache, as a store of one job's objects with their records.
///
/// ccache never sees the real command. It runs in depend mode, in a scratch folder of links named
/// after the path aliases, on a fixed command whose only flag is our key. Its "compiler" is the
/// launcher again, which hands over the entry that is being put. So every ccache version is equally
/// safe, and hits wherever the files are.
class CcacheStore {
 public:
  CcacheStore(const CompileJob& job, const Environment& environment);

  /// Writes an object that is current to `object`, and returns its record.
  std::optional<CompileRecord> get(const fs::path& object);
  /// Adds an object that `get` did not find. False if ccache failed.
  bool put(const CompileRecord& record, const fs::path& object);

 private:
  /// ccache keeps an entry for each content of the files that we list to it.
  enum class Lookup : std::uint8_t {
    /// Hashing the toolkit's and the system's headers would take longer than all else in a hit.
    by_project_headers,
    /// That entry was for another toolkit or machine.
    by_all_headers,
    /// What ccache offers is stale in a way that it cannot see.
    overwrite,
  };

  bool run_ccache();
  Strings files_to_list(const IncludeFacts& facts) const;

  const CompileJob& m_job;
  const Environment& m_environment;
  TemporaryFolder m_scratch;
  Lookup m_lookup;
  /// It is there for a while after ccache has hung.
  fs::path m_hang_mark;
};

/// What the launcher does when ccache starts it. It fails unless an entry is being put.
int hand_entry_to_ccache(const fs::path& scratch);

}  // namespace cudaci::launcher
