#include "cli/exec.hpp"

#include "app/run.hpp"
#include "base/os/process_tree.hpp"
#include "cli/commands.hpp"

namespace cudaci {

int command_exec(const CommandLine& line) {
  if (line.operands.empty()) {
    throw usage_error("exec needs a command", "write `cuda-ci exec -- nvcc --version`");
  }
  const Settings settings = line.read_settings();
  if (belongs_in_image(line, settings)) {
    return run_in_image(line, settings);
  }
  Pipeline pipeline(line, settings, Stages());
  const Environment environment = pipeline.set_up(Libraries::as_asked).exports.environment();
  // It runs as a child, so that the toolchain stays held against pruning.
  leave_terminal_interrupts_to_child();
  return run_attached({line.operands, environment}).code;
}

}  // namespace cudaci
