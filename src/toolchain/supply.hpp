#pragma once

#include "packages/lock_file.hpp"
#include "packages/resolver.hpp"
#include "plan/plan.hpp"
#include "store/store.hpp"
#include "toolchain/toolchain.hpp"
namespace cudaci {

/// The store, and the ways to fill it: the lock file, the index, the archives and registries.
class Supply {
 public:
  explicit Supply(const Plan& plan);

  const Store& store() const { return m_store; }
  const HttpClient& http() const { return m_http; }
  Registries& registries();
  /// The project's lock file; empty if it has none.
  const LockFile& lock_file();

  /// The lock's answer, else an earlier one that is still good, else the registries'.
  Resolution resolve(const Request& request);
  /// From now on an earlier answer is good even to a request such as "latest".
  void reuse_earlier_answers() { m_reuses_answers = true; }

  /// The folder with a tool's bin and lib: the toolkit's root if it has the tool, else a root of
  /// its own, which is installed now. Throws if there is none to be had.
  fs::path tool_root(const Toolkit& toolkit, const std::string& component);
  /// Installs packages and lays them out as one root. Returns its store entry.
  std::string install_root(const std::string& cuda_version, const Packages& packages);

 private:
  std::optional<Resolution> locked(const Request& request);
  /// For --offline: what is installed and meets a request, however it was asked for.
  std::optional<Resolution> installed_answer(const Request& request,
                                             const fs::path& own_notes) const;
  Resolution resolve_unlocked(const Request& request);
  std::optional<Package> unpinned_tool(const std::string& component, const Version& line);

  const Plan& m_plan;
  Store m_store;
  HttpClient m_http;
  std::optional<Registries> m_registries;
  std::optional<LockFile> m_lock_file;
  bool m_reuses_answers = false;
};

/// Refuses a root that lacks a file which one of its packages must bring.
void check_expected_files(const fs::path& root, const Packages& packages);

}  // namespace cudaci
