#include "build/command.hpp"

#include <set>

#include "build/project_files.hpp"
#include "build/stale_outputs.hpp"
#include "cache/launcher/protocol.hpp"
#include "util/fingerprint.hpp"
#include "util/git.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

/// All that changes objects and that make does not see.
std::string toolchain_stamp(const BuildRunner& runner) {
  Strings fields{runner.toolchain.identity, runner.toolchain.root, shell_join(runner.arguments())};
  for (const char* name : {"NVCC", "NVCC_GENCODE", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS",
                           "NVCC_APPEND_FLAGS", "CC", "CXX"}) {
    fields.push_back(runner.environment.get(name));
  }
  for (const auto& [name, value] : runner.plan.settings.env) {
    append(fields, {name, log::without_secrets(runner.environment.get(name))});
  }
  return fingerprint_fields(fields);
}

Paths untracked_files(const Plan& plan, const fs::path& folder) {
  const fs::path& project = plan.settings.project;
  Paths files = project_files(project, {plan.settings.store, folder / "cuda-ci-kernels"});
  if (!is_within(folder, project)) {
    append(files, project_files(folder, {folder / "cuda-ci-kernels"}));
  }
  const Paths tracked_list = tracked_files(plan.source_root);
  const std::set<fs::path> tracked(tracked_list.begin(), tracked_list.end());
  std::erase_if(files, [&](const auto& path) { return tracked.contains(path); });
  return files;
}

void build_with_meson(const BuildRunner& runner, bool anew) {
  Strings setup{"meson", "setup", runner.folder};
  if (is_folder(runner.folder / "meson-private")) {
    setup.emplace_back(anew ? "--wipe" : "--reconfigure");
  }
  append(setup, runner.arguments());
  const std::string flags(
      trim(runner.environment.get("CUFLAGS") + " " + runner.environment.get("NVCC_GENCODE")));
  runner.run("Meson's set-up", setup, {{"CUFLAGS", flags}});
  Strings compile{"meson", "compile", "-C", runner.folder, "-j", std::to_string(runner.jobs)};
  append(compile, runner.settings().targets);
  runner.run("the build", compile);
}

void run_commands_or_make(const BuildRunner& runner) {
  if (!runner.settings().command.empty()) {
    return runner.run_scripts("build.command", runner.settings().command,
                              {{"CUDA_CI_JOBS", std::to_string(runner.jobs)}});
  }
  Strings command{"make", "-j" + std::to_string(runner.jobs)};
  append(command, runner.arguments());
  append(command, runner.settings().targets);
  runner.run("make", command);
}

/// Returns the untracked files that are there afterwards.
Paths build_in_place(const BuildRunner& runner, const fs::path& note, const std::string& stamp) {
  if (runner.starts_afresh || read_file_if_present(note) != stamp) {
    outdate_compiled_files(runner.folder, untracked_files(runner.plan, runner.folder),
                           find_git_root(runner.project()).has_value());
  }
  replace_file(note, stamp);
  const auto remember = [&] {
    Paths untracked = untracked_files(runner.plan, runner.folder);
    remember_compiled_files(runner.folder, runner.environment.get(launcher::k_log_variable),
                            untracked, fs::last_write_time(note));
    return untracked;
  };
  try {
    run_commands_or_make(runner);
  } catch (const Error&) {
    remember();
    throw;
  }
  return remember();
}

}  // namespace

Paths binaries_in_project(const Plan& plan, const fs::path& folder) {
  return binaries_among(untracked_files(plan, folder));
}

void build_with_command(const BuildRunner& runner, BuildOutput& output) {
  const fs::path note = runner.folder / "cuda-ci-toolchain";
  const std::string stamp = toolchain_stamp(runner);
  if (runner.settings().command.empty() && is_file(runner.project() / "meson.build")) {
    const bool anew = runner.starts_afresh || read_file_if_present(note) != stamp;
    remove_tree(note);
    build_with_meson(runner, anew);
    replace_file(note, stamp);
    output.binaries = binaries_in_project(runner.plan, runner.folder);
  } else {
    output.binaries = binaries_among(build_in_place(runner, note, stamp));
  }
}

}  // namespace cudaci
