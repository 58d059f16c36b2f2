#include "build/stale_outputs.hpp"

#include "build/project_files.hpp"
#include "cache/launcher/compile_log.hpp"
#include "util/fingerprint.hpp"
#include "util/git.hpp"
#include "util/json.hpp"

namespace cudaci {
namespace {

/// By path, the change stamp that the file had when its build ended.
constexpr const char* k_compiled_note = "cuda-ci-compiled.json";

}  // namespace

void make_look_old(const fs::path& path) {
  // 1980, since make takes the very first seconds of 1970 for marks of its own.
  const auto long_ago = std::chrono::file_clock::from_sys(
      std::chrono::sys_seconds(std::chrono::sys_days(std::chrono::year(1980) / 1 / 2)));
  std::error_code not_ours;
  fs::last_write_time(path, long_ago, not_ours);
}

void outdate_compiled_files(const fs::path& build_folder, const Paths& untracked, bool in_git) {
  const Json compiled = read_json_object(build_folder / k_compiled_note);
  for (const auto& [path, stamp] : compiled.items()) {
    if (stamp == change_stamp(path) &&
        (has(untracked, fs::path(path)) || !find_git_root(fs::path(path).parent_path()))) {
      remove_tree(path);
    }
  }
  remove_tree(build_folder / k_compiled_note);

  for (const auto& path : untracked) {
    // Without git, a PTX or cubin file may as well be a source.
    if (!is_link(path) && (is_object(path) || is_binary(path)) &&
        (in_git || !is_device_code_file(path))) {
      make_look_old(path);
    }
  }
}

void remember_compiled_files(const fs::path& build_folder, const fs::path& compile_log,
                             const Paths& untracked, fs::file_time_type started) {
  Paths written;
  for (const auto& event : launcher::read_compile_log(compile_log)) {
    if (!event.failed) {
      written.emplace_back(event.output);
    }
  }
  // A toolkit that is used in place may be called past the launcher.
  std::ranges::copy_if(untracked, std::back_inserter(written), [&](const fs::path& path) {
    return is_device_code_file(path) && is_file(path) && fs::last_write_time(path) >= started;
  });
  Json compiled = read_json_object(build_folder / k_compiled_note);
  for (const auto& path : written) {
    if (is_file(path) && !is_link(path)) {
      compiled[path.string()] = change_stamp(path);
    }
  }
  replace_file(build_folder / k_compiled_note, to_text(compiled));
}

}  // namespace cudaci
