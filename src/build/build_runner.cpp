#include "build/build_runner.hpp"

#include <fmt/format.h>

#include "util/line_splitter.hpp"
#include "util/log.hpp"
#include "util/process.hpp"
namespace cudaci {
namespace {

void annotate(const BuildRunner& runner, std::string_view line) {
  constexpr std::ptrdiff_t most_of_a_kind = 50;
  auto annotation = parse_diagnostic(line);
  if (!annotation || std::ranges::count(runner.annotations, annotation->is_error,
                                        &Annotation::is_error) >= most_of_a_kind) {
    return;
  }
  annotation->file =
      find_source(annotation->file, {runner.project(), runner.folder, runner.plan.source_root},
                  runner.plan.source_root);
  if (!annotation->file.empty()) {
    add_once(runner.annotations, *annotation);
  }
}

}  // namespace

void BuildRunner::run(const std::string& step, const Strings& command,
                      const Variables& more) const {
  log::line(log::styled("2", "$ " + shell_join(command)));
  const Resources before = plan.machine.resources();
  std::string hint;
  bool killed = false;
  LineSplitter lines([&](std::string_view line) {
    log::line(line);
    annotate(*this, line);
    if (hint.empty()) {
      hint = missing_component_hint(line);
    }
    killed = killed || tells_of_killed_compiler(line);
  });
  const ProcessStatus status = run_process({command, environment.with(more), project()},
                                           [&](std::string_view bytes) { lines.feed(bytes); });
  lines.finish();
  if (status.ok()) {
    return;
  }
  if (const bool certain = plan.machine.resources().memory_kills > before.memory_kills;
      certain || killed) {
    throw failure(
        fmt::format(
            "{} failed: a compiler was killed, {} because it ran out of memory ({} for {} jobs)",
            step, certain ? "by the kernel," : "most likely", format_size(before.memory), jobs),
        "lower build.jobs or nvcc's --threads, build for fewer architectures, or use a runner with "
        "more memory");
  }
  throw failure(fmt::format("{} failed with {}", step, status.describe()),
                hint.empty() ? "its own messages are above" : hint);
}

Strings shell_command(const std::string& script, const Environment& environment) {
  return environment.find_program("bash") ? Strings{"bash", "-e", "-o", "pipefail", "-c", script}
                                          : Strings{"/bin/sh", "-e", "-c", script};
}

}  // namespace cudaci
