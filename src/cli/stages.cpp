#include "cli/commands.hpp"
#include "cli/pipeline.hpp"
#include "report/json_report.hpp"
#include "report/terminal.hpp"
namespace cudaci {

/// run, setup, build and verify.
int command_stages(const CommandLine& line) {
  line.allow_operands(0);
  Settings settings = settings_of(line);
  const auto stages =
      line.command == "run"
          ? std::nullopt
          : std::optional(Stages{line.command == "build", line.command == "verify"});
  Report report;
  std::optional<Pipeline> pipeline;
  if (!belongs_in_image(settings)) {
    attempt(report,
            [&] { settings = pipeline.emplace(line, settings, stages, report).settle_settings(); });
  }
  if (belongs_in_image(settings)) {
    pipeline.reset();  // The run in there needs its lock.
    return run_in_image_if_set(line, settings).value_or(1);
  }
  run_and_show(report, [&] {
    if (pipeline && pipeline->gpu_allows_start()) {
      show_toolchain(pipeline->set_up().toolchain);
      pipeline->build_and_verify();
    }
  });
  publish(report, settings);
  if (settings.json) {
    print(json_report(report));
  }
  return static_cast<int>(report.exit_code());
}

}  // namespace cudaci
