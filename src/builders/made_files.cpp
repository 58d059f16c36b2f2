#include "builders/made_files.hpp"

#include <ranges>

#include "base/os/file_status.hpp"
#include "base/os/fingerprint.hpp"
#include "base/text/records.hpp"
#include "builders/build_area.hpp"
#include "builders/downloads.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

/// Tells the steps apart that share a folder.
std::string maker_fingerprint(const BuildRunner& runner) {
  const BuildOptions& options = runner.options();
  return short_fingerprint(
      {runner.request.secrets.mask(shell_join(options.command)), shell_join(options.targets)});
}

}  // namespace

MadeFiles::MadeFiles(const BuildRunner& runner, BuildSystem::Output kind, BuildLedger& ledger)
    : m_runner(runner),
      m_kind(kind),
      m_ledger(ledger),
      m_layout(runner.layout()),
      m_maker(maker_fingerprint(runner)),
      m_other_inputs(runner.request),
      m_files_before(paths_in_build_area(runner.request, kind)) {
  std::ranges::sort(m_files_before);
  for (auto& [path, file] : m_ledger.files) {
    // It has been added to git since.
    if (!was_there(path)) {
      file.is_ours = false;
    }
  }
  adopt_files_of_killed_build();
  prepare_for_being_killed();
  for (const auto& path : m_files_before) {
    const auto made = m_ledger.files.find(path);
    const bool is_users =
        made == m_ledger.files.end() && !is_within(path, m_layout.folder) && !is_link(path);
    if (const auto identity = is_users ? identity_of(path) : std::nullopt) {
      m_users_files.insert(*identity);
    }
  }
}

void MadeFiles::adopt_files_of_killed_build() {
  const Strings fields = unpack_list(text_of(m_layout.others_paths()));
  const auto running = FileStatus::of(m_layout.running());
  if (fields.empty() || !running) {
    return;
  }
  const std::string& maker = fields.front();
  const std::set<fs::path> others(fields.begin() + 1, fields.end());
  for (const auto& path : m_files_before) {
    const auto status = FileStatus::of_entry(path);
    const auto known = m_ledger.files.find(path);
    const bool is_known = known != m_ledger.files.end() && known->second.is_ours;
    if (!is_known && !others.contains(path) && status && status->changed <= running->modified) {
      m_ledger.files[path] = {.stamp = ledger_stamp(path), .is_ours = true, .maker = maker};
    }
  }
}

void MadeFiles::prepare_for_being_killed() {
  Strings fields{m_maker};
  for (const auto& path : m_files_before) {
    const auto known = m_ledger.files.find(path);
    if (known == m_ledger.files.end() || !known->second.is_ours) {
      fields.push_back(path);
    }
  }
  replace_file(m_layout.others_paths(), pack_fields(fields));
  // Removing this file dates its folder.
  const fs::path alive = m_layout.running() / "alive";
  replace_file(alive, "");
  m_note_of_death.emplace(Cleanup{.trees = {alive}});
}

bool MadeFiles::have_other_inputs_changed() const {
  return m_ledger.other_inputs != m_other_inputs.fingerprint(m_ledger);
}

void MadeFiles::distrust_those_in_build_folder() {
  if (is_within(m_runner.project(), m_layout.folder)) {
    return;
  }
  for (const auto& path : own_paths()) {
    if (is_within(path, m_layout.folder)) {
      m_ledger.files.at(path).is_distrusted = true;
    }
  }
}

void MadeFiles::distrust_all() {
  for (const auto& path : own_paths()) {
    m_ledger.files.at(path).is_distrusted = true;
  }
}

bool MadeFiles::were_some_in_place() const {
  return std::ranges::any_of(own_paths(), [&](const fs::path& path) {
    return !m_ledger.files.at(path).is_distrusted && !m_remade.contains(path);
  });
}

void MadeFiles::note_remade(const Paths& set_aside) {
  for (const auto& path : set_aside) {
    if (is_present(path) || is_link(path)) {
      m_ledger.files.at(path).is_distrusted = false;
      m_remade.insert(path);
    }
  }
}

/// What earlier runs of this step made, less their downloads.
Paths MadeFiles::own_paths() const {
  const Downloads downloads(m_ledger, m_runner.request);
  Paths paths;
  for (const auto& [path, file] : m_ledger.files | std::views::reverse) {
    const bool is_emptied_anyway =
        is_within(path, m_layout.wheels()) || is_within(path, m_layout.kernels());
    if (file.is_ours && file.maker == m_maker && !is_emptied_anyway && !downloads.include(path)) {
      paths.push_back(path);
    }
  }
  return paths;
}

Paths MadeFiles::distrusted() const {
  Paths paths;
  for (const auto& [path, file] : m_ledger.files | std::views::reverse) {
    if (file.is_distrusted && file.is_ours && file.maker == m_maker) {
      paths.push_back(path);
    }
  }
  return paths;
}

/// An archive keeps its old members even when it is written to.
bool MadeFiles::may_be_stale() const {
  return std::ranges::any_of(own_paths(), [&](const fs::path& path) {
    const bool was_in_place = !m_ledger.files.at(path).is_distrusted && !m_remade.contains(path);
    const bool is_generated = is_link(path) || (is_file(path) && !is_compiled(path));
    const bool is_archive = !is_link(path) && is_static_library(path);
    return was_in_place && (is_archive || (is_generated && !is_written(path)));
  });
}

/// By this build. A link counts by its own time.
bool MadeFiles::is_written(const fs::path& path) const {
  const auto started = std::chrono::file_clock::to_sys(m_ledger.started).time_since_epoch();
  const auto status = FileStatus::of_entry(path);
  return status && status->kind != FileStatus::Kind::folder &&
         status->modified >= std::chrono::nanoseconds(started).count();
}

/// Whether it is one of the user's files, under a new name.
bool MadeFiles::was_renamed(const fs::path& path) const {
  const auto identity = identity_of(path);
  return !is_link(path) && identity && m_users_files.contains(*identity);
}

void MadeFiles::note_written(const Compiles& compiles) {
  m_files_after = paths_in_build_area(m_runner.request, m_kind);
  std::set<fs::path> all(m_files_after.begin(), m_files_after.end());
  for (const auto& event : compiles) {
    Strings paths{event.output};
    if (event.is_link()) {
      append(paths, event.inputs);
    }
    for (const auto& path : paths) {
      if (is_file(path) && is_written_since(path, m_ledger.started) && all.insert(path).second) {
        m_files_after.emplace_back(path);
        m_files_before.insert(std::ranges::lower_bound(m_files_before, fs::path(path)),
                              path);  // It may have been there.
      }
    }
  }
  for (const auto& path : m_files_after) {
    // A copy may keep the time of its original.
    const bool is_new = !was_there(path);
    if (is_new || is_written(path) || m_remade.contains(path)) {
      BuildLedger::File& file = m_ledger.files[path];
      file.stamp = ledger_stamp(path);
      file.is_ours = file.is_ours || (is_new && !was_renamed(path));
      file.maker = m_maker;
      m_other_inputs.refresh(path);
    }
  }
}

void MadeFiles::note_success(const Compiles& compiles) {
  for (auto& [path, file] : m_ledger.files) {
    file.is_distrusted = file.is_distrusted && file.is_ours;
  }
  m_ledger.compiled_inputs.clear();
  for (const auto& event : compiles) {
    m_ledger.compiled_inputs.insert(event.source);
    for (const auto& path : event.inputs) {
      m_ledger.compiled_inputs.insert(fs::path(path).lexically_normal());
    }
  }
  m_ledger.other_inputs = m_other_inputs.fingerprint(m_ledger);
}

}  // namespace cudaci
