#include "cli/commands.hpp"
#include "cli/pipeline.hpp"
#include "util/process.hpp"
#include "util/process_tree.hpp"
namespace cudaci {

int command_exec(const CommandLine& line) {
  if (line.operands.empty()) {
    throw usage_error("exec needs a command", "write `cuda-ci exec -- nvcc --version`");
  }
  const Settings settings = settings_of(line);
  if (const auto status = run_in_image_if_set(line, settings)) {
    return *status;
  }
  Report report;
  Pipeline pipeline(line, settings, Stages(), report);
  const Environment environment = pipeline.set_up().exports.environment();
  // It runs as a child, so that the toolchain stays held against pruning.
  leave_terminal_interrupts_to_child();
  return run_attached({line.operands, environment}).code;
}

}  // namespace cudaci
