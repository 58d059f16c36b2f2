#include "app/pipeline.hpp"
#include "cli/commands.hpp"

namespace cudaci {

/// run, setup, build and verify.
int command_stages(const CommandLine& line) {
  line.allow_operands(0);
  Settings settings = line.read_settings();
  const Stages stages = line.command == "run"
                            ? settings.stages
                            : Stages{line.command == "build", line.command == "verify"};
  Report report;
  std::optional<Pipeline> pipeline;
  if (!belongs_in_image(line, settings)) {
    attempt(report,
            [&] { settings = pipeline.emplace(line, settings, stages, report).settle_settings(); });
  }
  if (belongs_in_image(line, settings)) {
    pipeline.reset();  // The run in there needs its lock.
    return run_in_image(line, settings);
  }
  run_and_show(line, report, [&] {
    if (pipeline && pipeline->gpu_allows_start()) {
      show_toolchain(pipeline->set_up().toolchain);
      pipeline->build_and_verify();
    }
  });
  publish(report, {line.environment, settings.junit, settings.json});
  return static_cast<int>(report.exit_code());
}

}  // namespace cudaci
