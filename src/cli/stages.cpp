#include "cli/stages.hpp"

#include "app/run.hpp"
#include "cli/commands.hpp"

namespace cudaci {

/// run, setup, build and verify.
int command_stages(const CommandLine& line) {
  line.allow_operands(0);
  const auto read_settings = [&](const fs::path& fallback_config) {
    Settings settings = line.read_settings(fallback_config);
    if (line.command != "run") {
      settings.stages = {.build = line.command == "build", .verify = line.command == "verify"};
    }
    return settings;
  };
  const RunResult result = run_stages(line, {.read_settings = read_settings});
  if (result.status_in_image) {
    return *result.status_in_image;
  }
  publish(result.report, {.environment = line.environment,
                          .junit = result.settings.junit,
                          .json = result.settings.json});
  return static_cast<int>(result.report.exit_code());
}

}  // namespace cudaci
