#include "builders/build_area.hpp"

#include <set>

#include "project/git.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

void collect_area(const fs::path& folder, const Paths& left_out, Paths& files) {
  for (const auto& path : list_folder(folder)) {
    if (has(left_out, path)) {
      continue;
    }
    if (is_link(path) || !is_folder(path)) {
      files.push_back(path);
      continue;
    }
    const bool is_another_builds = is_folder(BuildLayout{path}.state());
    const bool is_a_tools =
        is_one_of(path.filename().native(), {".git", "__pycache__", "meson-private"});
    if (!is_another_builds && !is_a_tools && !is_installation(path)) {
      files.push_back(path);
      collect_area(path, left_out, files);
    }
  }
}

Paths without_tracked(Paths files, const fs::path& source_root) {
  const Paths tracked_list = tracked_files(source_root);
  const std::set<fs::path> tracked(tracked_list.begin(), tracked_list.end());
  std::erase_if(files, [&](const auto& path) { return tracked.contains(path); });
  return files;
}

}  // namespace

Paths paths_in_build_area(const BuildRequest& request, BuildSystem::Output kind) {
  const BuildLayout layout{request.folder};
  const Paths left_out{request.store,     request.compiler_cache, request.shard_caches,
                       request.folder,    layout.state(),         layout.checks(),
                       layout.prebuilt(), layout.record(),        layout.lock()};
  Paths files;
  collect_area(request.folder, left_out, files);
  if (kind != BuildSystem::Output::build_folder && request.project != request.folder) {
    collect_area(request.project, left_out, files);
  }
  return without_tracked(files, request.source_root);
}

Paths untracked_files(const BuildRequest& request) {
  const fs::path kernels = BuildLayout{request.folder}.kernels();
  Paths files = project_files(request.project, {request.store, kernels});
  if (!is_within(request.folder, request.project)) {
    append(files, project_files(request.folder, {kernels}));
  }
  return without_tracked(files, request.source_root);
}

bool is_compiled(const fs::path& path) { return is_object(path) || is_binary(path); }

bool is_written_since(const fs::path& path, fs::file_time_type moment) {
  std::error_code gone;
  return fs::last_write_time(path, gone) >= moment && !gone;
}

}  // namespace cudaci
