#include "builders/cmake.hpp"

#include "base/os/log.hpp"
#include "builders/cmake_presets.hpp"
#include "builders/cmake_tools.hpp"
#include "device_code/fat_binary.hpp"
#include "project/cmake_folder.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

constexpr const char* k_api_folder = ".cmake/api/v1";

/// Whether the project falls back on a build type of its own choice.
bool chooses_build_type(const fs::path& project) {
  const std::string text = lowercase(text_of(project / "CMakeLists.txt"));
  return std::ranges::any_of(split(replace_all(text, " ", ""), "\n"), [](const auto& line) {
    return line.starts_with("set(cmake_build_type") && !line.starts_with("set(cmake_build_type_");
  });
}

/// These win over a preset that names another toolkit, as the environment alone would not.
Variables own_definitions(const BuildRunner& runner, const CmakePreset& preset) {
  const Environment& environment = runner.environment;
  const bool has_preset = !runner.options().preset.empty();
  Variables definitions{
      {"CMAKE_CUDA_COMPILER_LAUNCHER", environment.get("CMAKE_CUDA_COMPILER_LAUNCHER")}};
  if (!has_preset && !environment.has("CMAKE_BUILD_TYPE") &&
      !chooses_build_type(runner.project()) && !has(runner.request.unset_env, "CMAKE_BUILD_TYPE")) {
    definitions["CMAKE_BUILD_TYPE"] = "Release";
  }
  // Clang stays, and so does a CUDACXX with options, which CMake reads by itself.
  if (environment.get("CUDACXX") == runner.toolchain.nvcc().native() &&
      !contains(fs::path(preset.cuda_compiler).filename().native(), "clang")) {
    if (contains(preset.cuda_compiler, "/") && preset.cuda_compiler != runner.toolchain.nvcc()) {
      log::info("The preset names {}, and the toolchain's nvcc takes its place",
                preset.cuda_compiler);
    }
    definitions["CMAKE_CUDA_COMPILER"] = runner.toolchain.nvcc();
  }
  if (has_preset) {
    definitions["CUDAToolkit_ROOT:PATH"] = runner.toolchain.root;
  }
  if (!runner.toolchain.architectures.empty() && environment.has("CUDAARCHS")) {
    definitions["CMAKE_CUDA_ARCHITECTURES"] = environment.get("CUDAARCHS");
  }
  return definitions;
}

Strings configure_command(const BuildRunner& runner, const CmakePreset& preset) {
  const BuildOptions& settings = runner.options();
  const Environment& environment = runner.environment;
  Strings command{"cmake", "-S", runner.project(), "-B", runner.folder()};
  if (!settings.preset.empty()) {
    append(command, {"--preset", settings.preset});
  }
  const bool generator_is_open = preset.generator.empty() && !environment.has("CMAKE_GENERATOR") &&
                                 std::ranges::none_of(settings.args, [](const auto& argument) {
                                   return argument.starts_with("-G");
                                 });
  if (!settings.generator.empty()) {
    append(command, {"-G", settings.generator});
  } else if (generator_is_open && environment.find_program("ninja")) {
    append(command, {"-G", "Ninja"});
  }

  // A script reads our definitions, so that CMake names only the user's as unused.
  std::string reads;
  for (const auto& [name, value] : own_definitions(runner, preset)) {
    command.push_back(fmt::format("-D{}={}", name, value));
    reads += fmt::format("set(read \"${{{}}}\")\n", before_any(name, ":"));
  }
  replace_file(runner.layout().cmake_definitions(), reads);
  append(command, {"-C", runner.layout().cmake_definitions()});
  append(command, runner.arguments());
  return command;
}

/// Whether our build started the inner build in that folder, as for ExternalProject or
/// FetchContent. Any other is the user's, who may keep several under build/.
bool is_own_inner_build(const BuildRunner& runner, const fs::path& folder) {
  const std::string& name = folder.native();
  constexpr std::string_view suffix = "-build";
  return runner.own_files.contains(folder / "CMakeCache.txt") ||
         is_within(folder, runner.folder() / "_deps") ||
         (name.ends_with(suffix) &&
          is_folder(name.substr(0, name.size() - suffix.size()) + "-stamp"));
}

/// CMake would keep the flags, the options' defaults and the results of checks from its first run.
void forget_configuration(const BuildRunner& runner) {
  const fs::path cache = runner.folder() / "CMakeCache.txt";
  if (!is_file(cache)) {
    return;
  }
  if (!runner.own_files.contains(cache)) {
    log::info("{} is configured anew; its cache is kept as CMakeCache.txt.previous",
              runner.folder().string());
    move_file(cache, runner.folder() / "CMakeCache.txt.previous");
  }
  Paths foreign;
  for (const auto& file : project_files(runner.folder())) {
    if (file.filename() == "CMakeCache.txt" && !is_own_inner_build(runner, file.parent_path())) {
      foreign.push_back(file.parent_path());
    }
  }
  for (const auto& file : project_files(runner.folder(), foreign)) {
    // Without its stamp, ExternalProject configures and builds the inner project again.
    const bool is_stamp =
        file.native().ends_with("-configure") && is_file(file) && fs::is_empty(file);
    const bool lists_tests =
        file.filename() == "CTestTestfile.cmake" && runner.own_files.contains(file);
    if (is_stamp || lists_tests || file.filename() == "CMakeCache.txt") {
      remove_tree(file);
    }
  }
}

void refuse_another_projects_folder(const BuildRunner& runner) {
  const fs::path home = cache_value(runner.folder(), "CMAKE_HOME_DIRECTORY");
  if (is_file(home / "CMakeLists.txt") && !home.empty() &&
      real_path(home) != real_path(runner.project()) &&
      !is_present(runner.layout().cmake_definitions())) {
    throw usage_error(fmt::format("{} holds a build of another project, {}",
                                  runner.folder().string(), home.string()),
                      "choose another build.dir, or remove that folder");
  }
}

/// The files that CMake says the current targets produce, wherever it puts them.
Paths target_files(const fs::path& folder) {
  const fs::path replies = folder / k_api_folder / "reply";
  const std::string wanted = configuration_of(folder);
  Paths files;
  for (const auto& reply : list_folder(replies)) {
    const Json model =
        reply.filename().native().starts_with("codemodel-") ? read_json_object(reply) : Json();
    for (const auto& configuration : member(model, "configurations")) {
      if (!wanted.empty() && text_member(configuration, "name") != wanted) {
        continue;
      }
      for (const auto& target : member(configuration, "targets")) {
        const Json details = read_json_object(replies / text_member(target, "jsonFile"));
        for (const auto& artifact : member(details, "artifacts")) {
          files.push_back(real_path(folder / text_member(artifact, "path")));
        }
      }
    }
  }
  std::ranges::copy_if(project_files(folder, {folder / "_deps", BuildLayout{folder}.kernels()}),
                       std::back_inserter(files), [](const auto& path) {
                         return is_device_code_file(path) || is_object(path);
                       });
  return files;
}

void build_with_cmake(const BuildRunner& runner, Products& output) {
  const fs::path& folder = runner.folder();
  refuse_another_projects_folder(runner);
  const CmakePreset preset =
      CmakePreset::read(runner.project(), runner.options().preset, runner.environment);
  const Strings configure = configure_command(runner, preset);
  forget_configuration(runner);
  replace_file(folder / k_api_folder / "query/client-cuda-ci/codemodel-v2", "");

  runner.run_configure_step("CMake's configure step", configure);

  Strings build{"cmake", "--build", folder, "--parallel", std::to_string(runner.jobs)};
  if (const std::string configuration = configuration_of(folder); !configuration.empty()) {
    append(build, {"--config", configuration});
  }
  for (const auto& target : runner.options().targets) {
    append(build, {"--target", target});
  }
  if (runner.is_listing && cache_value(folder, "CMAKE_GENERATOR").starts_with("Ninja")) {
    append(build, {"--", "-k0"});
  }
  runner.run("the build", build);
  output.binaries = binaries_among(target_files(folder));
}

}  // namespace

BuildSystem cmake_system() {
  const auto own_folder = [](const BuildOptions& options, const Environment& environment) {
    return CmakePreset::read(environment.folder(), options.preset, environment).binary_folder;
  };
  return {.name = "cmake",
          .build = build_with_cmake,
          .files = {"CMakeLists.txt"},
          .suite = "ctest",
          .tools = cmake_tools,
          .own_folder = own_folder};
}

}  // namespace cudaci
