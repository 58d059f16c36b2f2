#include "builders/make.hpp"

#include "builders/build_area.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

void build_with_make(const BuildRunner& runner, Products& products) {
  Strings command{"make", "-j" + std::to_string(runner.jobs)};
  append(command, runner.arguments());
  append(command, runner.options().targets);
  runner.run("make", command);
  products.binaries = binaries_among(untracked_files(runner.request));
}

}  // namespace

BuildSystem make_system() {
  return {.name = "make",
          .build = build_with_make,
          .files = {"GNUmakefile", "makefile", "Makefile"},
          .output = BuildSystem::Output::anywhere,
          .tools = [](const BuildOptions&, const Environment&) { return ToolNeeds{.make = true}; }};
}

}  // namespace cudaci
