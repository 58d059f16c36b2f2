#include "builders/build_system.hpp"

#include "builders/bazel.hpp"
#include "builders/cmake.hpp"
#include "builders/cmake_tools.hpp"
#include "builders/command.hpp"
#include "builders/make.hpp"
#include "builders/meson.hpp"
#include "builders/pip.hpp"

namespace cudaci {

const std::vector<BuildSystem>& all_build_systems() {
  static const std::vector<BuildSystem> systems{
      pip_system(),
      cmake_system(),
      bazel_system(),
      meson_system(),
      make_system(),
      command_system(),
      {"none", [](const BuildRunner& /*runner*/, Products& /*products*/) {}},
  };
  return systems;
}

const BuildSystem* find_build_system(std::string_view name) {
  const auto found = std::ranges::find(all_build_systems(), name, &BuildSystem::name);
  return found == all_build_systems().end() ? nullptr : &*found;
}

std::string first_file(const fs::path& project, const Strings& names) {
  const auto found =
      std::ranges::find_if(names, [&](const auto& name) { return is_file(project / name); });
  return found == names.end() ? "" : *found;
}

std::pair<const BuildSystem*, std::string> detect_build_system(const fs::path& project) {
  std::pair<const BuildSystem*, std::string> weak;
  for (const auto& system : all_build_systems()) {
    const ProjectMarker marker = system.find_marker != nullptr
                                     ? system.find_marker(project)
                                     : ProjectMarker{first_file(project, system.files)};
    if (!marker.file.empty() && !marker.is_weak) {
      return {&system, marker.file};
    }
    if (!marker.file.empty()) {
      weak = {&system, marker.file};
    }
  }
  return weak;
}

ToolNeeds tools_for_build(const BuildSystem* system, const BuildOptions& options,
                          const Environment& environment) {
  Strings words;
  for (const Strings* scripts : {&options.before, &options.command, &options.after}) {
    append(words, split(join(*scripts, " "), " \t\n;&|()"));
  }
  ToolNeeds needs = system != nullptr && system->tools != nullptr
                        ? system->tools(options, environment)
                        : ToolNeeds();
  if (!needs.cmake && has(words, "cmake")) {
    needs = cmake_tools(options, environment);
    needs.make = true;  // For CMake's default generator.
  }
  needs.ninja = needs.ninja || has(words, "ninja") || has(words, "Ninja") ||
                has(words, "-GNinja") || has(words, "meson");
  needs.make = needs.make || has(words, "make");
  return needs;
}

}  // namespace cudaci
