#include "builders/outdating.hpp"

#include <algorithm>
#include <chrono>

#include "base/os/files.hpp"
#include "base/text/records.hpp"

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
  for (std::size_t i = files.size(); i-- > 0;) {
    const fs::path aside = layout.set_aside() / std::to_string(i);
    if (!is_present(files[i]) && !is_link(files[i])) {
      // Where that fails, the build has removed the file's folder.
      std::error_code error;
      if (fs::rename(aside, files[i], error); error) {
        fs::copy_file(aside, files[i], error);
      }
    }
  }
  remove_tree(layout.set_aside());
}

}  // namespace cudaci
