#include "builders/outdating.hpp"

#include <algorithm>
#include <chrono>

#include "base/os/files.hpp"
#include "base/os/fingerprint.hpp"
#include "base/os/log.hpp"
#include "base/text/records.hpp"
#include "builders/build_area.hpp"

namespace cudaci {
namespace {

/// 1980, since make takes the very first seconds of 1970 for marks of its own, and a zip file has
/// no earlier date.
fs::file_time_type long_ago(std::size_t seconds_later = 0) {
  namespace chrono = std::chrono;
  const chrono::sys_days day = chrono::year(1980) / 1 / 3;
  return chrono::file_clock::from_sys(day + chrono::seconds(seconds_later));
}

void set_time(const fs::path& path, fs::file_time_type time) {
  std::error_code not_ours;
  fs::last_write_time(path, time, not_ours);
}

fs::path index_of_set_aside(const BuildLayout& layout) { return layout.set_aside() / "index"; }

/// A recipe may make a file only once on purpose, as a backup or a config for the user to fill in.
bool keep_if_replaced(const fs::path& aside, const fs::path& path,
                      const BuildLayout& layout) noexcept {
  try {
    if (is_within(path, layout.folder) || is_link(aside) || !is_file(aside) ||
        fs::is_empty(aside) || is_compiled(aside)) {
      return false;
    }
    const std::string contents = fingerprint_file(aside);
    if (is_file(path) && fingerprint_file(path) == contents) {
      return false;
    }
    const fs::path folder = layout.replaced() / contents.substr(0, 8);
    make_folders(folder);
    move_file(aside, folder / path.filename());
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

void make_look_old(const fs::path& path) { set_time(path, long_ago()); }

Backdated::Backdated(const Paths& files) {
  for (const auto& path : files) {
    if (is_file(path) && !is_link(path)) {
      m_files.push_back({.path = path, .real_time = fs::last_write_time(path)});
    }
  }
  std::ranges::stable_sort(m_files, std::greater(), &File::real_time);
  for (std::size_t i = 0; i < m_files.size(); ++i) {
    set_time(m_files[i].path, long_ago(i));
  }
}

Backdated::~Backdated() {
  for (const auto& file : m_files) {
    std::error_code gone;
    if (fs::last_write_time(file.path, gone) < long_ago(m_files.size()) && !gone) {
      set_time(file.path, file.real_time);
    }
  }
}

SetAside::SetAside(const Paths& files, const BuildLayout& layout) : m_layout(layout) {
  if (files.empty()) {
    return;
  }
  replace_file(index_of_set_aside(layout), pack_fields({files.begin(), files.end()}));
  for (std::size_t i = 0; i < files.size(); ++i) {
    const fs::path aside = layout.set_aside() / std::to_string(i);
    if (is_link(files[i]) || (is_folder(files[i]) && fs::is_empty(files[i]))) {
      std::error_code stays;
      fs::rename(files[i], aside, stays);
    } else if (is_file(files[i])) {
      move_file(files[i], aside);
    }
  }
}

void SetAside::put_back(const BuildLayout& layout) noexcept {
  const Strings files = unpack_list(text_of(index_of_set_aside(layout)));
  bool has_kept_any = false;
  for (std::size_t i = files.size(); i-- > 0;) {
    const fs::path aside = layout.set_aside() / std::to_string(i);
    if (!is_present(files[i]) && !is_link(files[i])) {
      // Where that fails, the build has removed the file's folder.
      std::error_code error;
      if (fs::rename(aside, files[i], error); error) {
        fs::copy_file(aside, files[i], error);
      }
    } else if (keep_if_replaced(aside, files[i], layout)) {
      has_kept_any = true;
    }
  }
  if (has_kept_any) {
    log::info("The earlier contents of the files that were made anew are in {}",
              layout.replaced().string());
  }
  remove_tree(layout.set_aside());
}

}  // namespace cudaci
