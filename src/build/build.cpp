#include "build/build.hpp"

#include <fmt/format.h>

#include "build/bazel.hpp"
#include "build/bundle.hpp"
#include "build/cmake.hpp"
#include "build/cmake_presets.hpp"
#include "build/command.hpp"
#include "build/folder_lock.hpp"
#include "build/kernel_images.hpp"
#include "build/outside_cuda.hpp"
#include "build/pip.hpp"
#include "build/project_files.hpp"
#include "build/unit_ledger.hpp"
#include "util/git.hpp"
#include "util/log.hpp"
#include "util/unpack.hpp"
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

using Compiles = std::vector<launcher::CompileEvent>;

/// A shell's pipe, or a `|| true`, hides a compiler's failure from the build tool.
Strings hidden_failures(const Compiles& compiles, const BuildOutput& output) {
  std::map<fs::path, bool> has_failed;
  for (const auto& compile : compiles) {
    // A build may try a compile out, and then has no use for its output.
    if (compile.is_nvcc && !is_within(compile.output, "/dev")) {
      bool& failed = has_failed.try_emplace(compile.source, true).first->second;
      failed = failed && compile.failed;
    }
  }
  Strings sources;
  for (const auto& [source, failed] : has_failed) {
    if (failed && is_file(source) && is_within(source, output.project) &&
        !is_within(source, output.folder)) {
      sources.push_back(source_name(source, output.project));
      log::warn("{} did not compile, and the build went on", sources.back());
    }
  }
  return sources;
}

bool may_compile_unseen(const BuildRunner& runner, const BuildOutput& output,
                        fs::file_time_type started) {
  const std::string nvcc = runner.toolchain.nvcc();
  const bool is_bare = launcher::behind_stand_in(nvcc) == nvcc;
  const auto is_ours = [&](const char* name) {
    return runner.environment.get(name).starts_with(nvcc);
  };
  if (!is_bare && is_ours("NVCC") && is_ours("CUDACXX")) {
    return false;
  }
  // A wheel that was downloaded leaves no objects.
  const auto has_new_code = [&](const fs::path& folder) {
    return std::ranges::any_of(project_files(folder), [&](const fs::path& file) {
      return is_file(file) && fs::last_write_time(file) >= started && may_hold_device_code(file);
    });
  };
  return output.system != "pip" || has_new_code(output.folder) || has_new_code(output.project);
}

Provenance provenance_of(const BuildRunner& runner, const BuildOutput& output,
                         const UnitLedger& ledger, const Compiles& compiles,
                         fs::file_time_type started) {
  Provenance provenance = ledger.provenance();
  const Strings failed = hidden_failures(compiles, output);
  // CMake and setup.py hide a failure only on purpose, as for an optional part.
  provenance.failed_sources = output.system == "command" ? failed : Strings();
  provenance.has_compiled =
      std::ranges::any_of(compiles,
                          [](const auto& each) {
                            return !each.failed && (each.is_nvcc || !each.device_code.empty());
                          }) ||
      (output.system != "pip" && !provenance.units.empty());
  provenance.may_compile_unseen = may_compile_unseen(runner, output, started);
  return provenance;
}

/// Where the wheels are verified, that stage looks into them.
void warn_of_outside_cuda(const BuildRunner& runner, const BuildOutput& output,
                          const Compiles& compiles) {
  warn_of_outside_headers(compiles, runner.toolchain);
  const TemporaryFolder scratch;
  Paths binaries = output.binaries;
  std::erase_if(binaries, [&](const auto& path) {
    return output.provenance && !output.provenance->written.contains(path);
  });
  for (const auto& wheel : runner.plan.stages.verify ? Paths() : output.wheels) {
    append(binaries, binaries_among(unpack_zip_file(wheel, scratch.path() / wheel.filename())));
  }
  warn_of_outside_libraries(binaries, runner.toolchain);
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
  UnitLedger ledger(output.folder, output.project, setup.toolchain);
  const BuildRunner runner{plan,
                           setup.toolchain,
                           build_environment(setup.exports)
                               .with({{launcher::k_log_variable, compile_log},
                                      {k_build_folder_variable, output.folder},
                                      {launcher::k_project_variable, plan.source_root},
                                      {launcher::k_toolkit_variable, setup.toolchain.root}}),
                           output.folder,
                           setup.parallelism.jobs,
                           annotations,
                           !ledger.is_complete()};
  ledger.begin_build();
  try {
    run_build_system(runner, output);
  } catch (const Error&) {
    // It may have failed before it got to discard what was there.
    if (!runner.starts_afresh || !launcher::read_compile_log(compile_log).empty()) {
      ledger.end_build(launcher::read_compile_log(compile_log), std::nullopt, started,
                       runner.environment);
    }
    throw;
  }
  const Compiles compiles = launcher::read_compile_log(compile_log);
  ledger.end_build(compiles, output.binaries, started, runner.environment);
  if (output.system != "bazel") {
    output.provenance = provenance_of(runner, output, ledger, compiles, started);
  }

  output.cache = sum_up_compiles(
      compiles, setup.cache, setup.toolchain,
      plan.settings.project.filename().string() + plan.build_system + plan.settings.build.preset);
  if (setup.cache.is_on() && output.system != "bazel") {
    tell_of_cache(output, started);
  }
  warn_of_outside_cuda(runner, output, compiles);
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
    if (recorded->provenance) {  // Its sources may have been edited since.
      recorded->provenance->units =
          UnitLedger(folder, recorded->project, toolchain).provenance().units;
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
