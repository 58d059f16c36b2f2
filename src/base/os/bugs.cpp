#include "base/os/bugs.hpp"

#include <unistd.h>

#include <csignal>
#include <system_error>

#include "base/os/files.hpp"
#include "base/os/system.hpp"
#include "build_info.hpp"

namespace cudaci {
namespace {

const std::string& where_to_report() {
  static const std::string hint = fmt::format(
      "this is a bug in cuda-ci {}; please report it, with this log, at "
      "https://github.com/{}/issues",
      k_version, k_repository);
  return hint;
}

void on_crash(int /*number*/) {
  write_all(STDERR_FILENO, "\nerror: cuda-ci crashed\nhint: ");
  write_all(STDERR_FILENO, where_to_report());
  write_all(STDERR_FILENO, "\n");
  ::_exit(static_cast<int>(ExitCode::bug));
}

}  // namespace

Error as_error(const std::exception& problem) {
  if (const auto* known = dynamic_cast<const Error*>(&problem)) {
    return *known;
  }
  if (dynamic_cast<const std::bad_alloc*>(&problem) != nullptr) {
    return unavailable("this machine is out of memory");
  }
  if (dynamic_cast<const std::system_error*>(&problem) != nullptr ||
      dynamic_cast<const DamagedData*>(&problem) != nullptr) {
    return unavailable(problem.what());
  }
  return {ExitCode::bug, problem.what(), where_to_report()};
}

void report_crashes_as_bugs() {
  where_to_report();                     // A signal handler must not allocate.
  static std::array<char, 65536> stack;  // The usual one may be what overflowed.
  const stack_t alternate{stack.data(), 0, stack.size()};
  ::sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGABRT, SIGFPE, SIGILL}) {
    ::sigaction(number, &action, nullptr);
  }
}

}  // namespace cudaci
