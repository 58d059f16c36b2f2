#include "builders/command.hpp"

#include "builders/build_area.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

void build_with_command(const BuildRunner& runner, Products& products) {
  runner.run_scripts("build.command", runner.options().command,
                     {{"CUDA_CI_JOBS", std::to_string(runner.jobs)}});
  products.binaries = binaries_among(untracked_files(runner.request));
}

}  // namespace

BuildSystem command_system() {
  return {.name = "command", .build = build_with_command, .output = BuildSystem::Output::anywhere};
}

}  // namespace cudaci
