#include "builders/build_system.hpp"

namespace cudaci {
namespace {

void build_with_command(const BuildRunner& runner, Products& products) {
  if (runner.options().command.empty()) {
    const bool is_meson = is_file(runner.project() / "meson.build");
    return (is_meson ? meson_system() : make_system()).build(runner, products);
  }
  products.binaries = build_in_place(runner, [&] {
    runner.run_scripts("build.command", runner.options().command,
                       {{"CUDA_CI_JOBS", std::to_string(runner.jobs)}});
  });
}

}  // namespace

BuildSystem command_system() {
  Strings files = make_system().files;
  append(files, meson_system().files);
  return {"command", build_with_command, files, BuildSystem::Output::anywhere};
}

}  // namespace cudaci
