#include "builders/build_area.hpp"
#include "builders/build_system.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

BuildSystem implied_system(const fs::path& project) {
  return is_file(project / "meson.build") ? meson_system() : make_system();
}

void build_with_command(const BuildRunner& runner, Products& products) {
  if (runner.options().command.empty()) {
    return implied_system(runner.project()).build(runner, products);
  }
  runner.run_scripts("build.command", runner.options().command,
                     {{"CUDA_CI_JOBS", std::to_string(runner.jobs)}});
  products.binaries = binaries_among(untracked_files(runner.request));
}

}  // namespace

BuildSystem command_system() {
  Strings files = make_system().files;
  append(files, meson_system().files);
  const auto tools = [](const BuildOptions& options, const Environment& environment) {
    return options.command.empty()
               ? implied_system(environment.folder()).tools(options, environment)
               : ToolNeeds();
  };
  return {.name = "command",
          .build = build_with_command,
          .files = files,
          .output = BuildSystem::Output::anywhere,
          .tools = tools};
}

}  // namespace cudaci
