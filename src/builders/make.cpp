#include "builders/build_system.hpp"

namespace cudaci {
namespace {

void build_with_make(const BuildRunner& runner, Products& products) {
  Strings command{"make", "-j" + std::to_string(runner.jobs)};
  append(command, runner.arguments());
  append(command, runner.options().targets);
  products.binaries = build_in_place(runner, [&] { runner.run("make", command); });
}

}  // namespace

BuildSystem make_system() {
  return {.name = "make",
          .build = build_with_make,
          .files = {"GNUmakefile", "makefile", "Makefile"},
          .output = BuildSystem::Output::anywhere,
          .family = "command",
          .tools = [](const BuildOptions&, const Environment&) { return ToolNeeds{.make = true}; }};
}

}  // namespace cudaci
