#include "base/os/log.hpp"
#include "builders/build_system.hpp"
#include "builders/python_setup.hpp"
#include "builders/unit_ledger.hpp"
#include "compiler/protocol.hpp"
#include "project/build_folder.hpp"
#include "project/git.hpp"
#include "project/outside_cuda.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

using Output = BuildSystem::Output;

/// A build may start what it has built, as CMake does to list GoogleTest's tests.
Environment build_environment(const Exports& exports) {
  Environment environment = with_driver_stubs(exports.environment());
  for (const char* name : {"CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"}) {
    if (!environment.has(name)) {
      environment.unset(name);  // Even an empty one would enter CMake's cache.
    }
  }
  return environment;
}

using Compiles = std::vector<CompileEvent>;

/// A shell's pipe, or a `|| true`, hides a compiler's failure from the build tool.
Strings hidden_failures(const Compiles& compiles, const Products& output) {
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

bool may_compile_unseen(const BuildRunner& runner, Output kind, const Products& output,
                        fs::file_time_type started) {
  const std::string nvcc = runner.toolchain.nvcc();
  const bool is_bare = behind_shim(nvcc) == nvcc;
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
  return kind != Output::wheels || has_new_code(output.folder) || has_new_code(output.project);
}

Provenance provenance_of(const BuildRunner& runner, Output kind, const Products& output,
                         const UnitLedger& ledger, const Compiles& compiles,
                         fs::file_time_type started) {
  Provenance provenance = ledger.provenance();
  const Strings failed = hidden_failures(compiles, output);
  // CMake and setup.py hide a failure only on purpose, as for an optional part.
  provenance.failed_sources = kind == Output::anywhere ? failed : Strings();
  provenance.has_compiled =
      std::ranges::any_of(compiles,
                          [](const auto& each) {
                            return !each.failed && (each.is_nvcc || !each.device_code.empty());
                          }) ||
      (kind != Output::wheels && !provenance.units.empty());
  provenance.may_compile_unseen = may_compile_unseen(runner, kind, output, started);
  return provenance;
}

/// Where the wheels are verified, that stage looks into them.
void warn_of_outside_cuda(const BuildRunner& runner, const Products& output,
                          const Compiles& compiles) {
  warn_of_outside_headers(compiles, runner.toolchain);
  const TemporaryFolder scratch;
  Paths binaries = output.binaries;
  std::erase_if(binaries, [&](const auto& path) {
    return output.provenance && !output.provenance->written.contains(path);
  });
  append(binaries,
         binaries_in_wheels(runner.request.is_verified ? Paths() : output.wheels, scratch.path()));
  warn_of_outside_libraries(binaries, runner.toolchain);
}

void tell_of_cache(const Products& output, fs::file_time_type started) {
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

Products build_project(const BuildSystem& system, const std::string& name,
                       const BuildRequest& request, const Setup& setup, Annotations& annotations) {
  Products output{.system = name,
                  .project = request.project,
                  .folder = request.folder,
                  .commit = head_commit(request.project),
                  .toolchain = setup.toolchain.identity};
  record_build_start(output.folder);
  const TemporaryFolder scratch;
  const fs::path compile_log = scratch.path() / "compiles";
  write_file(compile_log, "");
  const auto started = fs::last_write_time(compile_log);
  UnitLedger ledger(output.folder, output.project, setup.toolchain);
  const Variables for_launcher{{k_compile_log_variable, compile_log},
                               {k_build_folder_variable, output.folder},
                               {k_project_variable, request.source_root},
                               {k_toolkit_variable, setup.toolchain.root}};
  const BuildRunner runner{request,
                           setup.toolchain,
                           build_environment(setup.exports).with(for_launcher),
                           system_processes(),
                           annotations,
                           setup.parallelism.jobs,
                           !ledger.is_complete()};
  ledger.begin_build();
  try {
    runner.run_scripts("build.before", request.options.before);
    system.build(runner, output);
    run_after_build(runner, output);
    if (!output.wheels.empty()) {
      install_wheels(runner, output.wheels);
    }
    build_kernel_images(runner, output);
  } catch (const Error&) {
    // It may have failed before it got to discard what was there.
    if (!runner.starts_afresh || !read_compile_log(compile_log).empty()) {
      ledger.end_build(read_compile_log(compile_log), std::nullopt, started, runner.environment);
    }
    throw;
  }
  const Compiles compiles = read_compile_log(compile_log);
  ledger.end_build(compiles, output.binaries, started, runner.environment);
  if (system.output != Output::sandbox) {
    output.provenance = provenance_of(runner, system.output, output, ledger, compiles, started);
  }

  output.cache =
      sum_up_compiles(compiles, setup.cache, setup.toolchain,
                      request.project.filename().string() + name + request.options.preset);
  if (setup.cache.is_on() && system.output != Output::sandbox) {
    tell_of_cache(output, started);
  }
  warn_of_outside_cuda(runner, output, compiles);
  record_build(output);
  return output;
}

Products find_earlier_build(const BuildSystem& system, const std::string& name,
                            const BuildRequest& request, const Toolchain& toolchain) {
  const fs::path& folder = request.folder;
  const std::string commit = head_commit(request.project);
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
  Products output{.system = name, .project = request.project, .folder = folder, .commit = commit};
  output.binaries = binaries_among(system.output == Output::anywhere ? untracked_files(request)
                                                                     : project_files(folder));
  if (output.binaries.empty() && !request.options.jit) {
    throw usage_error("nothing has been built in " + folder.string(),
                      "run `cuda-ci build` first or `cuda-ci run`, or name the folder of your own "
                      "build with build.dir");
  }
  return output;
}

}  // namespace cudaci
