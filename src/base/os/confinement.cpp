#include "base/os/confinement.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <future>

namespace cudaci {
namespace {

/// The kernel's interface, which is newer than the headers that the release is built with.
namespace landlock {

constexpr long k_create_ruleset = 444;
constexpr long k_add_rule = 445;
constexpr long k_restrict_self = 446;
constexpr unsigned k_ask_version = 1;
constexpr int k_rule_path_beneath = 1;

constexpr std::uint64_t k_write_file = 1U << 1U;
/// Removing a folder or a file, and making each kind of file.
constexpr std::uint64_t k_remove_and_make = 0x1FF0;
constexpr std::uint64_t k_move_between_folders = 1U << 13U;
constexpr std::uint64_t k_truncate = 1U << 14U;

struct [[gnu::packed]] PathBeneath {
  std::uint64_t allowed;
  std::int32_t folder;
};

long version() { return ::syscall(k_create_ruleset, nullptr, 0, k_ask_version); }

std::uint64_t known_ways_to_write() {
  return k_write_file | k_remove_and_make | (version() >= 2 ? k_move_between_folders : 0) |
         (version() >= 3 ? k_truncate : 0);
}

}  // namespace landlock

/// It also holds for the processes that the thread starts, and cannot be undone.
void confine_this_thread(const Paths& writable) {
  const std::uint64_t writing = landlock::known_ways_to_write();
  const Fd rules(
      static_cast<int>(::syscall(landlock::k_create_ruleset, &writing, sizeof writing, 0)));
  for (const auto& path : writable) {
    const Fd folder(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    const landlock::PathBeneath rule{.allowed = writing, .folder = folder.get()};
    // A folder that is missing just stays closed.
    ::syscall(landlock::k_add_rule, rules.get(), landlock::k_rule_path_beneath, &rule, 0);
  }
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::syscall(landlock::k_restrict_self, rules.get(), 0) != 0) {
    throw file_error("confine", "a process", errno);
  }
}

}  // namespace

bool ConfinedProcesses::are_available() { return landlock::version() >= 1; }

ProcessStatus ConfinedProcesses::run(const Command& command, const OutputSink& on_output,
                                     const OutputSink& on_error) const {
  Paths writable = m_writable;
  append(writable, {"/dev", command.environment.path("TMPDIR")});
  const auto run_confined = [&] {
    confine_this_thread(writable);
    return run_process(command, on_output, on_error);
  };
  return std::async(std::launch::async, run_confined).get();
}

}  // namespace cudaci
