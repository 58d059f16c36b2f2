#pragma once

#include "builders/build_ledger.hpp"
#include "builders/build_system.hpp"
#include "builders/made_files.hpp"

namespace cudaci {

/// Runs a build in a folder that earlier builds may have used, so that it gives what a clean build
/// would.
///
/// No build tool is trusted to know what is current. All that was compiled before is dated back, so
/// the tool asks for it again, and the launcher judges each object by its key and its facts. If the
/// tool does not ask for some, the build runs once more with those out of the way.
///
/// The launcher cannot judge generated files. So after a change to the OtherInputs, all that
/// earlier builds made is out of the way: in the build folder at once, and in the project in a
/// second pass, since the first may mean to remove some of it.
class Rebuild {
 public:
  /// `compile_log` is empty, and its time is that of the build's start.
  Rebuild(const BuildRunner& runner, BuildSystem::Output kind, fs::path compile_log);

  /// Throws what `build` throws, and if it needs an output that is stale. The ledger is written in
  /// any case.
  void run(const std::function<void()>& build);

  const Compiles& compiles() const { return m_compiles; }
  /// The files that earlier builds created, and that nobody else has written to.
  std::set<fs::path> own_files() const { return m_ledger.own_files(); }
  /// Those in the build's area, and those that the launcher wrote or linked elsewhere.
  const Paths& files_after() const { return m_files->after(); }
  /// What was out of the way while the build ran for the last time.
  Paths put_back() const;
  /// Its units and written files. It forgets the device code that none of `binaries` holds.
  Provenance trace(const Paths& binaries);
  std::set<std::string> keys_in_use() const;

 private:
  using Output = BuildLedger::Output;

  Paths files_to_backdate() const;
  void run_until_clean(const std::function<void()>& build);
  bool may_have_tripped_over_earlier_files(const Error& problem) const;
  void run_pass(const std::function<void()>& build, const Paths& also_aside = {});
  void tell_of_missing_files() const;
  void read_compiles();
  Output output_of(const CompileEvent& event);
  void take_outputs();
  std::vector<Output> unasked_outputs() const;
  Output::Role run_without(const std::vector<Output>& unasked, const std::function<void()>& build);

  std::optional<bool> facts_hold(const Output& output) const;
  void refuse_stale_inputs() const;
  void close_ledger();
  void write_ledger() const;

  const BuildRunner& m_runner;
  fs::path m_compile_log;
  fs::file_time_type m_started;
  BuildLayout m_layout;
  BuildLedger m_ledger;
  std::optional<MadeFiles> m_files;
  std::set<fs::path> m_set_aside;
  /// Of all passes, each once.
  Compiles m_compiles;
  std::size_t m_events_read = 0;
  /// What this build has made. The ledger has only the rest until it is closed.
  std::vector<Output> m_made;
  std::map<fs::path, std::string> m_nvcc_versions;
};

/// Has the next build in the folder make again all that the last one wrote.
void distrust_last_build(const BuildLayout& layout);

}  // namespace cudaci
