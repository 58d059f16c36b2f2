#pragma once

#include "builders/build_runner.hpp"
#include "environment/setup.hpp"

namespace cudaci {

/// The file by which a project is taken for one of a build system.
struct ProjectMarker {
  std::string file;
  /// It counts only where no other system finds one.
  bool is_weak = false;
};

struct BuildSystem {
  /// Where it leaves what it makes. Those of the second kind go by file times, and run the user's
  /// own shell commands. Those of the last do not compile through the launcher.
  enum class Output : std::uint8_t { build_folder, anywhere, wheels, sandbox };

  std::string name;
  /// Adds the binaries or the wheels to `products`.
  void (*build)(const BuildRunner& runner, Products& products);
  /// A project needs one of these files. Unless there is a `find_marker`, each is a marker too.
  Strings files;
  Output output = Output::build_folder;
  /// Its own kind of tests, from the table of suites.
  std::string suite = "none";
  ProjectMarker (*find_marker)(const fs::path& project) = nullptr;
  /// Refuses a machine that lacks its program.
  void (*check_machine)(const Environment& environment) = nullptr;
  /// The programs that it starts, of those that cuda-ci can supply.
  ToolNeeds (*tools)(const BuildOptions& options, const Environment& environment) = nullptr;
  /// The build folder that the project itself chooses, if it does.
  fs::path (*own_folder)(const BuildOptions& options, const Environment& environment) = nullptr;
  /// Runs before there is a toolchain.
  void (*prepare)(const BuildRunner& runner) = nullptr;
};

/// In the order in which they are tried.
const std::vector<BuildSystem>& all_build_systems();
/// Null for an unknown name.
const BuildSystem* find_build_system(std::string_view name);
/// The build system that a project's files call for, and the file; null if none does.
std::pair<const BuildSystem*, std::string> detect_build_system(const fs::path& project);
/// The first of `names` that is a file of the project; empty if none is.
std::string first_file(const fs::path& project, const Strings& names);

/// What a system starts, which may be null, and what the user's own commands name.
ToolNeeds tools_for_build(const BuildSystem* system, const BuildOptions& options,
                          const Environment& environment);

}  // namespace cudaci
