#include "cli/commands.hpp"
#include "cli/pipeline.hpp"
#include "report/json_report.hpp"
#include "report/terminal.hpp"
namespace cudaci {

/// run, setup, build and verify.
int command_stages(const CommandLine& line) {
  line.allow_operands(0);
  const Settings settings = settings_of(line);
  if (const auto status = run_in_image_if_set(line, settings)) {
    return *status;
  }
  const auto stages =
      line.command == "run"
          ? std::nullopt
          : std::optional(Stages{line.command == "build", line.command == "verify"});
  Report report;
  run_and_show(report, [&] {
    Pipeline pipeline(line, settings, stages, report);
    if (!pipeline.gpu_allows_start()) {
      return;
    }
    show_toolchain(pipeline.set_up().toolchain);
    pipeline.build_and_verify();
  });
  publish(report, settings);
  if (settings.json) {
    print(json_report(report));
  }
  return static_cast<int>(report.exit_code());
}

}  // namespace cudaci
