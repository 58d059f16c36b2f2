#include "builders/build_system.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

void build_with_meson(const BuildRunner& runner, Products& products) {
  const fs::path stamp_file = runner.folder() / "cuda-ci-toolchain";
  const std::string stamp = toolchain_stamp(runner);
  Strings setup{"meson", "setup", runner.folder()};
  if (is_folder(runner.folder() / "meson-private")) {
    const bool anew = runner.starts_afresh || read_file_if_present(stamp_file) != stamp;
    setup.emplace_back(anew ? "--wipe" : "--reconfigure");
  }
  append(setup, runner.arguments());
  remove_tree(stamp_file);
  const std::string flags(
      trim(runner.environment.get("CUFLAGS") + " " + runner.environment.get("NVCC_GENCODE")));
  runner.run("Meson's set-up", setup, {{"CUFLAGS", flags}});

  Strings compile{"meson", "compile", "-C", runner.folder(), "-j", std::to_string(runner.jobs)};
  append(compile, runner.options().targets);
  runner.run("the build", compile);
  replace_file(stamp_file, stamp);
  products.binaries = binaries_among(untracked_files(runner.request));
}

}  // namespace

BuildSystem meson_system() {
  return {
      .name = "meson",
      .build = build_with_meson,
      .files = {"meson.build"},
      .output = BuildSystem::Output::anywhere,
      .family = "command",
      .tools = [](const BuildOptions&, const Environment&) { return ToolNeeds{.ninja = true}; }};
}

}  // namespace cudaci
