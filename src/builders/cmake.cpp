#include "base/os/fingerprint.hpp"
#include "base/os/log.hpp"
#include "builders/build_system.hpp"
#include "builders/cmake_presets.hpp"
#include "compiler/fat_binary.hpp"
#include "project/build_folder.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

constexpr const char* k_stamp_name = "cuda-ci-configuration.json";
constexpr const char* k_inner_builds_name = ".cuda-ci-inner-builds.json";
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
  if (!runner.listing_definition.empty()) {
    command.push_back(runner.listing_definition);
  }
  replace_file(runner.folder() / "cuda-ci-definitions.cmake", reads);
  append(command, {"-C", runner.folder() / "cuda-ci-definitions.cmake"});
  append(command, runner.arguments());
  return command;
}

std::string stamp_of(Strings fields, const Strings& variables, const Environment& environment) {
  for (const auto& name : variables) {
    fields.push_back(environment.get(name));
  }
  return fingerprint_fields(fields);
}

/// What changes objects without the build tool noticing: nvcc's variables, and a new header
/// that shadows an old one.
std::string objects_stamp(const BuildRunner& runner) {
  Strings fields = runner.options().targets;
  for (const auto& path :
       project_files(runner.project(), {runner.folder(), runner.project() / "build"})) {
    if (is_one_of(path.extension().native(),
                  {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"})) {
      fields.push_back(path);
    }
  }
  return stamp_of(
      fields,
      {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"},
      runner.environment);
}

/// The folders below `folder` that CMake configured on their own.
Paths inner_builds(const fs::path& folder) {
  Paths builds;
  for (const auto& file : project_files(folder)) {
    if (file.filename() == "CMakeCache.txt" && file.parent_path() != folder) {
      builds.push_back(file.parent_path());
    }
  }
  return builds;
}

/// `own_builds` are the inner builds that ours started, as for ExternalProject. Any other is the
/// user's, who may keep several under build/.
void forget_configuration(const fs::path& folder, const Strings& own_builds) {
  if (!is_file(folder / "CMakeCache.txt")) {
    return;
  }
  log::info("{} was configured with another toolchain or other settings, so it is configured anew",
            folder.string());
  Paths foreign = inner_builds(folder);
  std::erase_if(foreign, [&](const fs::path& build) {
    return has(own_builds, build.native()) ||
           contains(build.native().substr(folder.native().size()), "/_deps/");
  });
  move_file(folder / "CMakeCache.txt", folder / "CMakeCache.txt.previous");
  remove_tree(folder / "CMakeFiles");
  for (const auto& file : project_files(folder, foreign)) {
    // CMake writes that script into each folder that it gives a CMakeFiles.
    if (file.filename() == "cmake_install.cmake") {
      remove_tree(file.parent_path() / "CMakeFiles");
    }
    if (file.filename() == "CMakeCache.txt") {
      remove_tree(file);
    }
  }
}

void refuse_another_projects_folder(const BuildRunner& runner) {
  const fs::path home = cache_value(runner.folder(), "CMAKE_HOME_DIRECTORY");
  if (is_file(home / "CMakeLists.txt") && !home.empty() &&
      real_path(home) != real_path(runner.project()) &&
      !is_present(runner.folder() / "cuda-ci-definitions.cmake")) {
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
  std::ranges::copy_if(project_files(folder, {folder / "_deps", folder / "cuda-ci-kernels"}),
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
  std::string host =
      runner.toolchain.host_compiler ? runner.toolchain.host_compiler->describe() : "";
  for (const auto& tool : runner.toolchain.supplied) {
    host += tool.root.native();  // CMake's cache holds their paths.
  }
  const Json stamps{
      {"configuration",
       stamp_of({shell_join(configure), preset.stamp, runner.toolchain.identity, host},
                {"CC", "CXX", "CUDACXX", "CUDAARCHS", "CFLAGS", "CXXFLAGS", "CUDAFLAGS", "LDFLAGS",
                 "CMAKE_PREFIX_PATH"},
                runner.environment)},
      {"objects", objects_stamp(runner)}};
  const Json earlier = read_json_object(folder / k_stamp_name);
  Strings own_builds = texts_member(read_json_object(folder / k_inner_builds_name), "folders");
  const Paths builds_before = inner_builds(folder);
  const bool was_configured = is_file(folder / "CMakeCache.txt");
  if (member(earlier, "configuration") != stamps["configuration"]) {
    forget_configuration(folder, own_builds);
  }
  replace_file(folder / k_api_folder / "query/client-cuda-ci/codemodel-v2", "");
  remove_tree(folder / k_stamp_name);
  runner.run_configure_step("CMake's configure step", configure);

  Strings build{"cmake", "--build", folder, "--parallel", std::to_string(runner.jobs)};
  if (const std::string configuration = configuration_of(folder); !configuration.empty()) {
    append(build, {"--config", configuration});
  }
  if (was_configured && (runner.starts_afresh || earlier != stamps)) {
    Strings clean = build;
    append(clean, {"--target", "clean"});
    runner.run("cleaning", clean);
  }
  replace_file(folder / k_stamp_name, to_text(stamps));
  for (const auto& target : runner.options().targets) {
    append(build, {"--target", target});
  }
  if (!runner.listing_definition.empty() &&
      cache_value(folder, "CMAKE_GENERATOR").starts_with("Ninja")) {
    append(build, {"--", "-k0"});
  }
  runner.run("the build", build);
  for (const auto& inner : inner_builds(folder)) {
    if (!has(builds_before, inner)) {
      add_once(own_builds, inner.string());
    }
  }
  replace_file(folder / k_inner_builds_name, to_text({{"folders", own_builds}}));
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
