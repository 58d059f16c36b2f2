#include "base/os/change_watch.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace cudaci {
namespace {

auto as_pair(const timespec& moment) { return std::pair(moment.tv_sec, moment.tv_nsec); }

/// Files get their times from a clock that moves in ticks, so a change in the tick of `moment`
/// could look older than it.
void wait_for_tick_after(const timespec& moment) {
  timespec tick{};
  while (::clock_gettime(CLOCK_REALTIME_COARSE, &tick) == 0 && as_pair(tick) <= as_pair(moment) &&
         tick.tv_sec + 1 >= moment.tv_sec) {
    ::usleep(500);
  }
}

}  // namespace

ChangeWatch::ChangeWatch(const Strings& folders, Strings linked)
    : m_linked(std::move(linked)), m_events(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const auto& folder : folders) {
    watch(fs::absolute(folder));
    watch(real_path(fs::absolute(folder)));
  }
  ::clock_gettime(CLOCK_REALTIME, &m_started);
  wait_for_tick_after(m_started);
}

void ChangeWatch::watch(const fs::path& folder) {
  fs::path reached;
  for (const auto& part : folder) {
    reached /= part;
    const auto identity = identity_of(reached);
    if (!identity || m_watches.contains(*identity) || !is_on_local_disk(reached)) {
      continue;
    }
    const int number = ::inotify_add_watch(m_events.get(), reached.c_str(),
                                           IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR);
    if (number >= 0) {
      m_watches.emplace(*identity, number);
    }
  }
}

void ChangeWatch::read_events() {
  std::array<char, 16384> buffer{};
  for (ssize_t count = 0; (count = ::read(m_events.get(), buffer.data(), buffer.size())) > 0;) {
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(count)); !rest.empty();) {
      inotify_event event{};
      std::memcpy(&event, rest.data(), sizeof event);
      m_touched.emplace(event.wd, before_any(rest.substr(sizeof event, event.len), {"\0", 1}));
      // Events were lost, or the folder is gone and a new one may have its inode.
      if ((event.mask & (IN_Q_OVERFLOW | IN_IGNORED)) != 0) {
        std::erase_if(m_watches, [lost = event.wd](const auto& each) {
          return lost < 0 || each.second == lost;
        });
      }
      rest.remove_prefix(sizeof event + event.len);
    }
  }
}

bool ChangeWatch::saw_change(const Strings& paths) {
  read_events();
  m_steady.clear();
  const fs::path working_folder = fs::current_path();
  return !std::ranges::all_of(paths,
                              [&](const auto& path) { return is_steady(working_folder / path); });
}

bool ChangeWatch::is_after_start(const timespec& moment) const {
  // Some file systems keep whole seconds.
  return moment.tv_nsec == 0 ? moment.tv_sec >= m_started.tv_sec
                             : as_pair(moment) > as_pair(m_started);
}

bool ChangeWatch::is_steady(const fs::path& path) {
  // True until it is known, which ends a loop of links.
  const auto [known, is_new] = m_steady.try_emplace(path.native(), true);
  if (is_new && path.has_relative_path()) {
    known->second = is_steady(path.parent_path()) &&
                    (is_one_of(path.filename().native(), {"", ".", ".."}) || is_steady_entry(path));
  }
  return known->second;
}

bool ChangeWatch::is_steady_entry(const fs::path& path) {
  struct stat status{};
  const bool exists = ::lstat(path.c_str(), &status) == 0;
  if (exists && !S_ISDIR(status.st_mode)) {
    const auto may_be_linked_anew = [&] {
      return status.st_nlink > 1 && !is_after_start(status.st_mtim) &&
             std::ranges::any_of(m_linked, [&](const auto& top) { return is_within(path, top); });
    };
    if (is_after_start(status.st_ctim) && !may_be_linked_anew()) {
      return false;
    }
    std::error_code gone;
    return !S_ISLNK(status.st_mode) ||
           (is_steady(real_path(path.parent_path()) / fs::read_symlink(path, gone)) && !gone);
  }
  // A move sets the change time of what is moved, and of both folders.
  struct stat folder{};
  if ((exists && !is_after_start(status.st_ctim)) ||
      ::stat(path.parent_path().c_str(), &folder) != 0 || !is_after_start(folder.st_ctim)) {
    return true;
  }
  const auto watched = m_watches.find({folder.st_dev, folder.st_ino});
  return watched != m_watches.end() && !m_touched.contains({watched->second, path.filename()});
}

}  // namespace cudaci
