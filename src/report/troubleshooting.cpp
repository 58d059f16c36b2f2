#include "report/troubleshooting.hpp"

#include "base/os/log.hpp"
#include "build_info.hpp"
#include "report/report.hpp"

namespace cudaci {
namespace {

/// The heading of docs/troubleshooting.md that explains a cause.
std::string_view section_of(Cause cause) {
  switch (cause) {
    case Cause::cannot_fetch:
      return "cannot-fetch";
    case Cause::wrong_hash:
      return "the-sha-256-is-wrong";
    case Cause::outdated_lock:
      return "the-lock-is-outdated";
    case Cause::disk_full:
      return "not-enough-disk-space";
    case Cause::host_compiler_refused:
      return "nvcc-refuses-the-host-compiler";
    case Cause::missing_component:
      return "a-header-or-library-is-missing";
    case Cause::compiler_killed:
      return "a-compiler-was-killed";
    case Cause::time_limit:
      return "the-build-reached-its-time-limit";
    case Cause::stale_build:
    case Cause::foreign_code:
      return "provenance-failed";
    case Cause::no_kernels:
      return "nothing-that-was-built-holds-a-kernel";
    case Cause::missing_architecture:
      return "a-binary-lacks-an-architecture";
    case Cause::library_not_reachable:
      return "a-binary-will-not-load";
    case Cause::no_driver:
      return "no-nvidia-driver-was-found";
    case Cause::driver_too_old:
      return "the-driver-is-too-old";
    case Cause::no_code_for_gpu:
      return "no-built-code-runs-on-this-gpu";
    case Cause::no_launch:
      return "nothing-launched-a-kernel";
    case Cause::stub_called:
    case Cause::stub_copied:
    case Cause::other:
      break;
  }
  return "any-other-message";
}

}  // namespace

std::string troubleshooting_link(const Error& problem) {
  return fmt::format("https://github.com/{}/blob/HEAD/docs/troubleshooting.md#{}", k_repository,
                     section_of(problem.cause()));
}

void show_error(const Error& problem) {
  log::error(problem);
  log::line(log::styled("2", "see: " + troubleshooting_link(problem)));
}

}  // namespace cudaci
