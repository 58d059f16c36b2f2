#include "build/command.hpp"

#include <set>

#include "build/project_files.hpp"
#include "util/fingerprint.hpp"
#include "util/git.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

/// Notes what this build is made with. Returns true unless the last one was made with the same.
bool toolchain_changed(const BuildRunner& runner, const fs::path& note, std::string& stamp) {
  Strings fields{runner.toolchain.identity, runner.toolchain.root,
                 shell_join(runner.settings().args)};
  for (const char* name :
       {"NVCC_GENCODE", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CC", "CXX"}) {
    fields.push_back(runner.environment.get(name));
  }
  stamp = fingerprint_fields(fields);
  const bool changed = read_file_if_present(note) != stamp;
  if (changed) {
    remove_tree(note);
  }
  return changed;
}

void build_with_meson(const BuildRunner& runner, bool anew) {
  Strings setup{"meson", "setup", runner.folder};
  if (is_folder(runner.folder / "meson-private")) {
    setup.emplace_back(anew ? "--wipe" : "--reconfigure");
  }
  append(setup, runner.settings().args);
  const std::string flags(
      trim(runner.environment.get("CUFLAGS") + " " + runner.environment.get("NVCC_GENCODE")));
  runner.run("Meson's set-up", setup, {{"CUFLAGS", flags}});
  Strings compile{"meson", "compile", "-C", runner.folder, "-j", std::to_string(runner.jobs)};
  append(compile, runner.settings().targets);
  runner.run("the build", compile);
}

void build_with_make(const BuildRunner& runner, bool anew) {
  Strings command{"make", "-j" + std::to_string(runner.jobs)};
  // make looks only at times, which another compiler does not change.
  if (anew) {
    command.emplace_back("--always-make");
  }
  append(command, runner.settings().args);
  append(command, runner.settings().targets);
  runner.run("make", command);
}

}  // namespace

Paths binaries_in_project(const Plan& plan, const fs::path& folder) {
  const fs::path& project = plan.settings.project;
  Paths files = project_files(project, {plan.settings.store, folder / "cuda-ci-kernels"});
  if (!is_within(folder, project)) {
    append(files, project_files(folder, {folder / "cuda-ci-kernels"}));
  }
  const Paths tracked_list = tracked_files(plan.source_root);
  const std::set<fs::path> tracked(tracked_list.begin(), tracked_list.end());
  std::erase_if(files, [&](const auto& path) { return tracked.contains(path); });
  return binaries_among(files);
}

void build_with_command(const BuildRunner& runner, BuildOutput& output) {
  const fs::path note = runner.folder / "cuda-ci-toolchain";
  const bool built_before = is_file(note);
  std::string stamp;
  const bool anew = toolchain_changed(runner, note, stamp);
  if (!runner.settings().command.empty()) {
    Variables variables{{"CUDA_CI_JOBS", std::to_string(runner.jobs)}};
    if (anew && built_before) {
      log::info("The toolchain or its flags have changed, so any make is told to build everything");
      variables["MAKEFLAGS"] = runner.environment.get("MAKEFLAGS") + " --always-make";
    }
    for (const auto& script : runner.settings().command) {
      runner.run("build.command", shell_command(script, runner.environment), variables);
    }
  } else if (is_file(runner.project() / "meson.build")) {
    build_with_meson(runner, anew);
  } else {
    build_with_make(runner, anew);
  }
  replace_file(note, stamp);
  output.binaries = binaries_in_project(runner.plan, runner.folder);
}

}  // namespace cudaci
