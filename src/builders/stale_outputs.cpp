#include <chrono>

#include "base/os/fingerprint.hpp"
#include "builders/build_runner.hpp"
#include "compiler/compile_log.hpp"
#include "compiler/fat_binary.hpp"
#include "compiler/protocol.hpp"
#include "project/git.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

/// By path, the change stamp that the file had when its build ended.
constexpr const char* k_compiled_list = "cuda-ci-compiled.json";

/// make looks only at times, which another toolchain or other flags do not change. This has it
/// compile and link again, and touch nothing else: a committed file with a rule stays as it is.
///
/// What an earlier build is known to have compiled is removed. Any other object, library or program
/// among `untracked` is made to look old.
void outdate_compiled_files(const fs::path& build_folder, const Paths& untracked, bool in_git) {
  const Json compiled = read_json_object(build_folder / k_compiled_list);
  for (const auto& [path, stamp] : compiled.items()) {
    if (stamp == change_stamp(path) &&
        (has(untracked, fs::path(path)) || !find_git_root(fs::path(path).parent_path()))) {
      remove_tree(path);
    }
  }
  remove_tree(build_folder / k_compiled_list);

  for (const auto& path : untracked) {
    // Without git, a PTX or cubin file may as well be a source.
    if (!is_link(path) && (is_object(path) || is_binary(path)) &&
        (in_git || !is_device_code_file(path))) {
      make_look_old(path);
    }
  }
}

/// Notes for the above what a build has compiled: the outputs in the launcher's log, and the files
/// of device code among `untracked` that it wrote.
void remember_compiled_files(const fs::path& build_folder, const fs::path& compile_log,
                             const Paths& untracked, fs::file_time_type started) {
  Paths written;
  for (const auto& event : read_compile_log(compile_log)) {
    if (!event.failed) {
      written.emplace_back(event.output);
    }
  }
  // A toolkit that is used in place may be called past the launcher.
  std::ranges::copy_if(untracked, std::back_inserter(written), [&](const fs::path& path) {
    return is_device_code_file(path) && is_file(path) && fs::last_write_time(path) >= started;
  });
  Json compiled = read_json_object(build_folder / k_compiled_list);
  for (const auto& path : written) {
    if (is_file(path) && !is_link(path)) {
      compiled[path.string()] = change_stamp(path);
    }
  }
  replace_file(build_folder / k_compiled_list, to_text(compiled));
}

}  // namespace

void make_look_old(const fs::path& path) {
  // 1980, since make takes the very first seconds of 1970 for marks of its own.
  const auto long_ago = std::chrono::file_clock::from_sys(
      std::chrono::sys_seconds(std::chrono::sys_days(std::chrono::year(1980) / 1 / 2)));
  std::error_code not_ours;
  fs::last_write_time(path, long_ago, not_ours);
}

std::string toolchain_stamp(const BuildRunner& runner) {
  Strings fields{runner.toolchain.identity, runner.toolchain.root, shell_join(runner.arguments())};
  for (const char* name : {"NVCC", "NVCC_GENCODE", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS",
                           "NVCC_APPEND_FLAGS", "CC", "CXX"}) {
    fields.push_back(runner.environment.get(name));
  }
  for (const auto& [name, value] : runner.request.env) {
    append(fields, {name, value});
  }
  return fingerprint_fields(fields);
}

Paths untracked_files(const BuildRequest& request) {
  const fs::path& project = request.project;
  const fs::path& folder = request.folder;
  Paths files = project_files(project, {request.store, folder / "cuda-ci-kernels"});
  if (!is_within(folder, project)) {
    append(files, project_files(folder, {folder / "cuda-ci-kernels"}));
  }
  const Paths tracked_list = tracked_files(request.source_root);
  const std::set<fs::path> tracked(tracked_list.begin(), tracked_list.end());
  std::erase_if(files, [&](const auto& path) { return tracked.contains(path); });
  return files;
}

Paths build_in_place(const BuildRunner& runner, const std::function<void()>& build) {
  const fs::path stamp_file = runner.folder() / "cuda-ci-toolchain";
  const std::string stamp = toolchain_stamp(runner);
  if (runner.starts_afresh || read_file_if_present(stamp_file) != stamp) {
    outdate_compiled_files(runner.folder(), untracked_files(runner.request),
                           find_git_root(runner.project()).has_value());
  }
  replace_file(stamp_file, stamp);
  const auto remember = [&] {
    Paths untracked = untracked_files(runner.request);
    remember_compiled_files(runner.folder(), runner.environment.get(k_compile_log_variable),
                            untracked, fs::last_write_time(stamp_file));
    return untracked;
  };
  try {
    build();
  } catch (const Error&) {
    remember();
    throw;
  }
  return binaries_among(remember());
}

}  // namespace cudaci
