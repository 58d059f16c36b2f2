#include "builders/project_copy.hpp"

#include "base/os/files.hpp"
#include "base/text/units.hpp"
#include "builders/build_area.hpp"
#include "builders/build_ledger.hpp"
#include "builders/outdating.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

/// A larger file is data, which the build only reads.
constexpr std::uint64_t k_largest_file_to_copy = 32 * k_mib;

class ProjectCopier {
 public:
  ProjectCopier(const BuildRequest& request, fs::path copy_root)
      : m_request(request),
        m_copy_root(std::move(copy_root)),
        m_earlier_outputs(BuildLedger::read({request.folder}).own_files()) {}

  fs::path copy_of(const fs::path& path) const { return m_copy_root / path.relative_path(); }

  void copy_folder(const fs::path& folder) const {
    make_folders(copy_of(folder));
    for (const auto& path : list_folder(folder)) {
      const bool is_scratch = path == m_copy_root.parent_path();
      if (path == m_request.folder || is_scratch || m_earlier_outputs.contains(path)) {
        continue;
      }
      if (is_link(path)) {
        copy_link(path);
      } else if (is_only_read(path)) {
        make_symlink(path, copy_of(path));
      } else if (is_folder(path)) {
        copy_folder(path);
      } else if (is_file(path) && is_readable(path)) {
        fs::copy_file(path, copy_of(path));
        fs::last_write_time(copy_of(path), fs::last_write_time(path));
      }
    }
  }

 private:
  bool is_only_read(const fs::path& path) const {
    if (!is_folder(path)) {
      return is_file(path) && fs::file_size(path) > k_largest_file_to_copy && !is_compiled(path);
    }
    return path.filename() == ".git" || is_installation(path) ||
           has(Paths{m_request.store, m_request.compiler_cache, m_request.shard_caches}, path);
  }

  void copy_link(const fs::path& link) const {
    const fs::path target = absolute_from(link.parent_path(), fs::read_symlink(link));
    make_symlink(is_within(target, m_request.source_root) ? copy_of(target) : target,
                 copy_of(link));
  }

  const BuildRequest& m_request;
  fs::path m_copy_root;
  std::set<fs::path> m_earlier_outputs;
};

/// Neither a placeholder nor anything made of one, nor a stamp.
bool is_generated_text(const fs::path& file, const Deferrals& deferrals) {
  if (fs::is_empty(file)) {
    return starts_with_any(file.extension().native(), {".h", ".c", ".in"});
  }
  return !file_contains(file, {"\0", 1}) && deferrals.ids_in(file).empty();
}

void copy_generated_text(const fs::path& from, const fs::path& to, const Deferrals& deferrals) {
  make_folders(to);
  for (const auto& path : list_folder(from)) {
    const fs::path real = to / path.filename();
    if (is_link(path)) {
      make_symlink(deferrals.outside_copy(fs::read_symlink(path).native()), real);
    } else if (is_folder(path)) {
      copy_generated_text(path, real, deferrals);
    } else if (is_file(path) && is_generated_text(path, deferrals)) {
      write_file(real, deferrals.outside_copy(read_file(path)));
      make_look_old(real);  // No build may take it for current, should the machine go down now.
    }
  }
}

}  // namespace

BuildRequest copy_project(const BuildRequest& request, const Deferrals& deferrals) {
  remove_tree(deferrals.copy_root());
  const ProjectCopier copier(request, deferrals.copy_root());
  copier.copy_folder(request.source_root);
  BuildRequest copy = request;
  copy.project = copier.copy_of(request.project);
  copy.source_root = copier.copy_of(request.source_root);
  copy.folder = copier.copy_of(request.folder);
  make_folders(copy.folder);
  for (const auto& path : paths_in_build_area(copy, BuildSystem::Output::anywhere)) {
    if (is_compiled(path)) {
      make_look_old(path);
    }
  }
  return copy;
}

BorrowedBuildFolder::BorrowedBuildFolder(const fs::path& real, const fs::path& copy,
                                         const Deferrals& deferrals) {
  if (!list_folder(real).empty()) {
    return;
  }
  for (const auto& entry : list_folder(copy)) {
    m_made.trees.push_back(real / entry.filename());
  }
  for (fs::path folder = real; !is_present(folder); folder = folder.parent_path()) {
    m_made.empty_folders.push_back(folder);
  }
  m_cleanup.emplace(m_made);
  try {
    copy_generated_text(copy, real, deferrals);
  } catch (const Error&) {
    m_made.remove_files();
    throw;
  }
}

BorrowedBuildFolder::~BorrowedBuildFolder() { m_made.remove_files(); }

}  // namespace cudaci
