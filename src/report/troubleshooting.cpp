#include "base/os/log.hpp"
#include "build_info.hpp"
#include "report/report.hpp"

namespace cudaci {
namespace {

/// A part of a message or of its hint, and the heading of docs/troubleshooting.md that explains it.
constexpr auto k_sections = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"no NVIDIA driver", "no-nvidia-driver-was-found"},
    {"the driver is too old", "the-driver-is-too-old"},
    {"no built code runs on this GPU", "no-built-code-runs-on-this-gpu"},
    {"launched a kernel", "nothing-launched-a-kernel"},
    {"is part of the component", "a-header-or-library-is-missing"},
    {"ran out of memory", "a-compiler-was-killed"},
    {"reached its time limit", "the-build-reached-its-time-limit"},
    {"holds a kernel", "nothing-that-was-built-holds-a-kernel"},
    {" lacks sm_", "a-binary-lacks-an-architecture"},
    {"will not load", "a-binary-will-not-load"},
    {"provenance", "provenance-failed"},
    {"cannot fetch", "cannot-fetch"},
    {"SHA-256", "the-sha-256-is-wrong"},
    {"cuda-ci.lock", "the-lock-is-outdated"},
    {"host-compiler", "nvcc-refuses-the-host-compiler"},
    {"not enough disk space", "not-enough-disk-space"},
});

}  // namespace

std::string troubleshooting_link(const Error& problem) {
  // A list of names to choose from says nothing of the cause.
  const std::string text =
      problem.what() + (problem.hint().starts_with("choose from") ? "" : problem.hint());
  const auto* const section = std::ranges::find_if(
      k_sections, [&](const auto& each) { return contains(text, each.first); });
  return fmt::format("https://github.com/{}/blob/HEAD/docs/troubleshooting.md#{}", k_repository,
                     section == k_sections.end() ? "any-other-message" : section->second);
}

void show_error(const Error& problem) {
  log::error(problem);
  log::line(log::styled("2", "see: " + troubleshooting_link(problem)));
}

}  // namespace cudaci
