#include "builders/downloads.hpp"

#include "project/project_files.hpp"

namespace cudaci {
namespace {

/// From one of the files in which ExternalProject and FetchContent describe a step.
std::string setting_in(const fs::path& description, const std::string& name) {
  return std::string(before_any(after(text_of(description), "\n" + name + "="), "\n"));
}

/// Only CMake 3.27 and later describe that step. Before, a patch in the project is the only marker.
bool may_be_patched(const fs::path& stamps, const BuildRequest& request) {
  for (const auto& file : list_folder(stamps)) {
    if (file.native().ends_with("-patch-info.txt")) {
      return !setting_in(file, "command").empty();
    }
  }
  return std::ranges::any_of(project_files(request.project, {request.folder, request.store}),
                             [](const fs::path& file) {
                               return is_one_of(file.extension().native(), {".patch", ".diff"});
                             });
}

}  // namespace

Downloads::Downloads(const BuildLedger& ledger, const BuildRequest& request) {
  for (const auto& [path, file] : ledger.files) {
    const std::string name = path.filename();
    if (name.ends_with("-urlinfo.txt") || name.ends_with("-gitinfo.txt")) {
      add_cmake_download(path, request);
    } else if (name == "packagecache" || is_present(path / ".git")) {
      m_folders.insert(path);
    }
  }
}

void Downloads::add_cmake_download(const fs::path& description, const BuildRequest& request) {
  const fs::path stamps = description.parent_path();
  const std::string address =
      setting_in(description, "url(s)") + setting_in(description, "repository");
  const bool is_remote = contains(address, ":") && !address.starts_with("file:") &&
                         !contains(address, request.source_root.native());
  const fs::path sources = setting_in(description, "source_dir");
  if (!is_remote || sources.empty() || may_be_patched(stamps, request)) {
    return;
  }
  m_folders.insert({stamps, sources});
  // The archive lies beside the stamps.
  for (const auto& path : list_folder(stamps.parent_path())) {
    if (is_file(path)) {
      m_folders.insert(path);
    }
  }
}

bool Downloads::include(const fs::path& path) const {
  for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
    if (m_folders.contains(above)) {
      return true;
    }
  }
  return false;
}

}  // namespace cudaci
