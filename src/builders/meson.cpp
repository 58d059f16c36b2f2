#include "builders/meson.hpp"

#include "builders/build_area.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

void build_with_meson(const BuildRunner& runner, Products& products) {
  // Meson would keep the options, the variables and the results of checks from its first set-up.
  remove_tree(runner.folder() / "meson-private");
  Strings setup{"meson", "setup", runner.folder()};
  append(setup, runner.arguments());
  const std::string flags(
      trim(runner.environment.get("CUFLAGS") + " " + runner.environment.get("NVCC_GENCODE")));
  runner.run("Meson's set-up", setup, {{"CUFLAGS", flags}});

  Strings compile{"meson", "compile", "-C", runner.folder(), "-j", std::to_string(runner.jobs)};
  append(compile, runner.options().targets);
  runner.run("the build", compile);

  products.binaries = binaries_among(untracked_files(runner.request));
}

}  // namespace

BuildSystem meson_system() {
  return {
      .name = "meson",
      .build = build_with_meson,
      .files = {"meson.build"},
      .output = BuildSystem::Output::anywhere,
      .tools = [](const BuildOptions&, const Environment&) { return ToolNeeds{.ninja = true}; }};
}

}  // namespace cudaci
