#pragma once

#include "base/os/file_status.hpp"
#include "base/os/guardian.hpp"
#include "builders/build_system.hpp"
#include "builders/other_inputs.hpp"

namespace cudaci {

using Compiles = std::vector<CompileEvent>;

/// Keeps the ledger's list of files up to date through one build, and tells which of them that
/// build must do without.
class MadeFiles {
 public:
  /// Looks at the build's area, before the build.
  MadeFiles(const BuildRunner& runner, BuildSystem::Output kind, BuildLedger& ledger);

  const Paths& before() const { return m_files_before; }
  bool was_there(const fs::path& path) const {
    return std::ranges::binary_search(m_files_before, path);
  }
  /// As `note_written` last found them.
  const Paths& after() const { return m_files_after; }

  bool have_other_inputs_changed() const;
  void distrust_those_in_build_folder();
  void distrust_all();
  /// A folder follows its contents.
  Paths distrusted() const;

  /// Whether the build has had any of its earlier files in place.
  bool were_some_in_place() const;
  /// Whether it may have used one of those without making it again.
  bool may_be_stale() const;

  /// Trusts those of the files that were set aside which are there again.
  void note_remade(const Paths& set_aside);
  void note_written(const Compiles& compiles);
  void note_success(const Compiles& compiles);

 private:
  void adopt_files_of_killed_build();
  void prepare_for_being_killed();
  Paths own_paths() const;
  bool is_written(const fs::path& path) const;
  bool was_renamed(const fs::path& path) const;

  const BuildRunner& m_runner;
  BuildSystem::Output m_kind;
  BuildLedger& m_ledger;
  BuildLayout m_layout;
  std::string m_maker;
  OtherInputs m_other_inputs;
  Paths m_files_before;
  Paths m_files_after;
  std::set<FileId> m_users_files;
  std::optional<PendingCleanup> m_note_of_death;
  /// Distrusted files that this build has made again, whatever times it gave them.
  std::set<fs::path> m_remade;
};

}  // namespace cudaci
