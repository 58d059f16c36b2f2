#include "builders/stub_copies.hpp"

#include "base/archive/search.hpp"
#include "base/os/file_status.hpp"
#include "model/link_only.hpp"

namespace cudaci {

StubCopies::StubCopies(const BuildRequest& request, fs::file_time_type started)
    : m_request(request),
      m_started(
          std::chrono::nanoseconds(std::chrono::file_clock::to_sys(started).time_since_epoch())
              .count()) {
  const BuildOptions& options = request.options;
  for (const Strings* words : {&options.before, &options.command, &options.after, &options.args}) {
    note_paths_in(join(*words, " "));
  }
  for (const auto& [name, value] : request.env) {
    note_paths_in(value);
  }
}

void StubCopies::note_paths_in(std::string_view text) {
  const std::scoped_lock lock(m_mutex);
  for (const auto& word : split(text, " \t\n\"'`=:;,()")) {
    if (starts_with_any(word, {"/", "../"})) {
      m_places.insert(absolute_from(m_request.project, word));
    }
  }
}

/// By its change time, since a copy may keep the time of its original.
bool StubCopies::is_new(const fs::path& path) const {
  return FileStatus::of_entry(path).value_or(FileStatus()).changed >= m_started;
}

void StubCopies::add_new_files(const fs::path& place, std::set<fs::path>& files) const {
  // A folder around the project, such as /tmp or the home folder, holds other jobs' files.
  if (is_within(place, m_request.store) || is_within(m_request.project, place) || is_link(place) ||
      starts_with_any(place.native(), {"/proc", "/sys", "/dev/"})) {
    return;
  }
  if (!is_folder(place)) {
    files.insert(place);
    return;
  }
  // Each prefix has its libraries close below, and /usr is too big to walk.
  for (const auto& path : list_folder(place)) {
    if (is_new(path) ||
        (is_folder(path) && is_one_of(path.filename().native(), {"lib", "lib64", "bin"}))) {
      add_new_files(path, files);
    }
  }
}

void StubCopies::refuse_any(const Paths& files) const {
  std::set<fs::path> candidates(files.begin(), files.end());
  for (const auto& place : m_places) {
    if (!is_within(place, m_request.folder)) {
      add_new_files(place, candidates);
    }
  }
  for (const auto& path : candidates) {
    if (is_new(path) && is_file(path) && !is_link(path) && is_readable(path) &&
        file_or_archive_contains(path, stub_mark())) {
      throw failure(fmt::format("{} holds a link-only stub, which cannot run", path.string()),
                    "do not copy the toolkit's libraries into the build, or set link-only to false")
          .because(Cause::stub_copied);
    }
  }
}

}  // namespace cudaci
