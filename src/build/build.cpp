#include "build/build.hpp"

#include <fmt/format.h>

#include "build/bazel.hpp"
#include "build/bundle.hpp"
#include "build/cmake.hpp"
#include "build/cmake_presets.hpp"
#include "build/command.hpp"
#include "build/kernel_images.hpp"
#include "build/pip.hpp"
#include "build/project_files.hpp"
#include "packages/catalog.hpp"
#include "util/elf.hpp"
#include "util/git.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

void run_build_system(const BuildRunner& runner, BuildOutput& output) {
  runner.run_scripts("build.before", runner.settings().before);
  if (output.system == "cmake") {
    build_with_cmake(runner, output);
  }
  if (output.system == "pip") {
    build_with_pip(runner, output);
  }
  if (output.system == "bazel") {
    build_with_bazel(runner, output);
  }
  if (output.system == "command") {
    build_with_command(runner, output);
  }
  build_kernel_images(runner, output);
}

/// A build may start what it has built, as CMake does to list GoogleTest's tests.
Environment build_environment(const Exports& exports) {
  Environment environment = launcher::with_driver_stubs(exports.environment());
  for (const char* name : {"CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"}) {
    if (!environment.has(name)) {
      environment.unset(name);  // Even an empty one would enter CMake's cache.
    }
  }
  return environment;
}

/// The linker and CMake fall back on the machine's own CUDA for a library that ours lacks.
void warn_of_foreign_libraries(const BuildOutput& output, const Toolchain& toolchain) {
  for (const auto& binary : output.binaries) {
    for (const auto& library : ElfFile::read(binary).value_or(ElfFile()).needed) {
      const Component* component = component_of_file(library);
      if (component != nullptr && library.starts_with("lib" + component->library + ".so") &&
          !toolchain.components.contains(component->name) && toolchain.source != "system") {
        log::warn(
            "{0} comes from outside the toolchain, so this build depends on the machine; add {1} "
            "to `components`",
            library, component->name);
      }
    }
  }
}

void tell_of_cache(const BuildOutput& output, fs::file_time_type started) {
  const CacheStatistics& cache = output.cache;
  log::info("Compiler cache: {}", cache.describe());
  if (!cache.cold_because.empty()) {
    log::info("  It was cold because {}", cache.cold_because);
  }
  for (const auto& [reason, count] : cache.reasons) {
    log::info("  {} uncached, since {}", count, reason);
  }
  const auto is_new_device_code = [&](const fs::path& path) {
    return fs::last_write_time(path) >= started && may_hold_device_code(path);
  };
  if (cache.nvcc_compiles == 0 && std::ranges::any_of(output.binaries, is_new_device_code)) {
    log::warn(
        "the build made a binary with device code, but the launcher saw no nvcc compile; unless it "
        "only linked, it bypasses the cache, so have it call $NVCC or the nvcc on PATH");
  }
}

}  // namespace

fs::path build_folder(const Plan& plan) {
  const Settings& settings = plan.settings;
  const fs::path of_preset =
      plan.build_system == "cmake"
          ? CmakePreset::read(settings.project, settings.build.preset, plan.environment())
                .binary_folder
          : fs::path();
  const fs::path named = settings.build.dir.empty() ? of_preset : settings.build.dir;
  return real_path(named.empty() ? settings.project / "build/cuda-ci" : named);
}

BuildOutput build_project(const Plan& plan, const Setup& setup, Annotations& annotations) {
  log::info("Building with {}, because of {}",
            plan.build_system == "none" ? "no build system" : plan.build_system,
            plan.build_system_cause);
  const auto checkout = find_git_checkout(plan.settings.project);
  BuildOutput output{.system = plan.build_system,
                     .project = plan.settings.project,
                     .folder = build_folder(plan),
                     .commit = checkout ? checkout->head() : "",
                     .toolchain = setup.toolchain.identity};
  record_build_start(output.folder);
  const TemporaryFolder scratch;
  const fs::path compile_log = scratch.path() / "compiles";
  write_file(compile_log, "");
  const auto started = fs::last_write_time(compile_log);
  const BuildRunner runner{
      plan,
      setup.toolchain,
      build_environment(setup.exports).with({{launcher::k_log_variable, compile_log}}),
      output.folder,
      setup.parallelism.jobs,
      annotations};

  run_build_system(runner, output);
  output.cache = sum_up_compiles(
      launcher::read_compile_log(compile_log), setup.cache, setup.toolchain,
      plan.settings.project.filename().string() + plan.build_system + plan.settings.build.preset);
  if (setup.cache.is_on() && output.system != "bazel") {
    tell_of_cache(output, started);
  }
  warn_of_foreign_libraries(output, setup.toolchain);
  record_build(output);
  if (!plan.settings.build.bundle.empty()) {
    write_bundle(runner, output);
  }
  return output;
}

void take_prebuilt(const Plan& plan, const Setup& setup, const BuildOutput& output) {
  log::info("Taking {} in place of a build", output.from_bundle ? "a bundle" : "prebuilt wheels");
  Annotations none;
  if (!output.wheels.empty()) {
    install_wheels({plan, setup.toolchain, setup.exports.environment(), output.folder, 1, none},
                   output.wheels);
  }
}

BuildOutput find_earlier_build(const Plan& plan, const Toolchain& toolchain) {
  const fs::path folder = build_folder(plan);
  const auto checkout = find_git_checkout(plan.settings.project);
  const std::string commit = checkout ? checkout->head() : "";
  if (auto recorded = read_build_record(folder)) {
    if (recorded->toolchain != toolchain.identity) {
      throw usage_error(folder.string() + " was built with another toolchain",
                        "give verify the settings of the build, or run `cuda-ci run`");
    }
    if (recorded->commit != commit) {
      throw usage_error(fmt::format("{} was built at the commit {}, and this is {}",
                                    folder.string(), recorded->commit, commit),
                        "run `cuda-ci run`");
    }
    return *recorded;
  }
  BuildOutput output{.system = plan.build_system,
                     .project = plan.settings.project,
                     .folder = folder,
                     .commit = commit};
  output.binaries = plan.build_system == "command" ? binaries_in_project(plan, folder)
                                                   : binaries_among(project_files(folder));
  if (output.binaries.empty() && !plan.settings.build.jit) {
    throw usage_error("nothing has been built in " + folder.string(),
                      "run `cuda-ci build` first or `cuda-ci run`, or name the folder of your own "
                      "build with build.dir");
  }
  return output;
}

}  // namespace cudaci
