#include "plan/plan.hpp"

#include <fmt/format.h>

#include "packages/resolver.hpp"
#include "plan/python_project.hpp"
#include "store/store.hpp"
#include "toolchain/exports.hpp"
#include "toolchain/python_environment.hpp"
#include "util/git.hpp"
namespace cudaci {
namespace {

std::pair<std::string, std::string> choose_build_system(const Settings& settings) {
  const BuildSettings& build = settings.build;
  if (build.system != "auto") {
    return {build.system, "build.system"};
  }
  if (!build.command.empty()) {
    return {"command", "build.command"};
  }
  if (!build.preset.empty()) {
    return {"cmake", "build.preset"};
  }
  auto detected = detect_build_system(settings.project);
  if (!detected.first.empty()) {
    return detected;
  }
  if (!settings.verify.kernels.empty()) {
    return {"none", "verify.kernels"};
  }
  if (build.jit) {
    return {"none", "build.jit"};
  }
  throw usage_error(fmt::format("{} has no CMakeLists.txt, pyproject.toml, setup.py, Bazel "
                                "workspace, meson.build or Makefile",
                                settings.project.string()),
                    "choose the project with -C or working-directory, or set build.command");
}

void check_project_files(const Plan& plan) {
  const Settings& settings = plan.settings;
  const std::map<std::string, Strings> needed{
      {"cmake", {"CMakeLists.txt"}},
      {"pip", {"pyproject.toml", "setup.py"}},
      {"command", {"GNUmakefile", "makefile", "Makefile", "meson.build"}}};
  const auto files = needed.find(plan.build_system);
  if (files != needed.end() && settings.build.command.empty() &&
      std::ranges::none_of(files->second,
                           [&](const auto& name) { return is_file(settings.project / name); })) {
    throw usage_error(fmt::format("the build system is {}, but {} has no {}", plan.build_system,
                                  settings.project.string(), join(files->second, " or ")),
                      "check build.system and the folder, or set build.command");
  }
  if (plan.build_system == "cmake" && !plan.environment().find_program("cmake")) {
    throw unavailable("cmake is not on PATH", "install CMake");
  }
  for (const auto& spec : settings.verify.kernels) {
    // build.before may generate it.
    if (settings.build.before.empty() && !is_file(settings.project / spec.file)) {
      throw spec.error("there is no file " + spec.file.string(),
                       "give its path from the project's folder");
    }
  }
}

void check_submodules(const Plan& plan) {
  Strings missing = missing_submodules(plan.source_root);
  std::erase_if(missing, [&](const auto& path) {
    return !is_within(plan.source_root / path, plan.settings.project);
  });
  // build.before may fetch them, and may fetch only those that this build needs.
  if (missing.empty() || !plan.settings.build.before.empty()) {
    return;
  }
  throw usage_error(fmt::format("these submodules are not checked out: {}", join(missing, ", ")),
                    "run `git submodule update --init --recursive`, set `submodules: recursive` on "
                    "actions/checkout, or fetch those that are needed in build.before");
}

}  // namespace

std::pair<std::string, std::string> detect_build_system(const fs::path& project) {
  // Many C++ projects have a pyproject.toml only for their linters or helper scripts.
  const std::string pyproject = read_file_if_present(project / "pyproject.toml").value_or("");
  const bool builds_natively = contains(pyproject, "scikit_build_core") ||
                               contains(pyproject, "mesonpy") ||
                               contains(pyproject, "py_build_cmake");
  if (builds_natively) {
    return {"pip", "pyproject.toml"};
  }
  const std::vector<std::pair<const char*, const char*>> signs{
      {"pip", "setup.py"},        {"cmake", "CMakeLists.txt"},  {"bazel", "MODULE.bazel"},
      {"bazel", "WORKSPACE"},     {"bazel", "WORKSPACE.bazel"}, {"command", "meson.build"},
      {"command", "GNUmakefile"}, {"command", "makefile"},      {"command", "Makefile"}};
  // A setup.py that only drives Bazel, as JAX's does, builds no kernel itself.
  const bool is_bazel = is_file(project / ".bazelrc") && !is_file(project / "CMakeLists.txt");
  for (const auto& [system, file] : signs) {
    if (is_file(project / file) && !(is_bazel && std::string_view(system) == "pip")) {
      return {system, file};
    }
  }
  if (contains(pyproject, "[build-system]") || contains(pyproject, "[project]")) {
    return {"pip", "pyproject.toml"};
  }
  return {};
}

fs::path Plan::python() const {
  return find_python(settings.python, settings.project, environment());
}

Paths Plan::package_folders() const {
  return likely_package_folders(settings.python, settings.project, environment());
}

bool Plan::uses_torch() const {
  // Also for a command that builds nothing, so that `lock` and `run` choose alike.
  const bool is_package = settings.build.system == "auto" && settings.build.command.empty() &&
                                  settings.build.preset.empty()
                              ? detect_build_system(settings.project).first == "pip"
                              : settings.build.system == "pip";
  return settings.cuda_version == "torch" ||
         (is_package && PythonProject::read(settings.project).uses_torch);
}

Plan make_plan(Settings settings, const Environment& environment, Stages stages) {
  Machine machine(
      without_earlier_exports(environment).with(settings.env).without(settings.unset_env),
      settings.host_compiler, Store(settings.store).notes() / "programs");
  Plan plan{std::move(settings), std::move(machine), stages};
  plan.source_root = find_git_root(plan.settings.project).value_or(plan.settings.project);
  check_request({plan.settings.cuda_version, plan.settings.source});
  if (stages.build || stages.verify) {
    std::tie(plan.build_system, plan.build_system_cause) = choose_build_system(plan.settings);
  }
  if (stages.build && plan.build_system != "prebuilt") {
    check_project_files(plan);
    check_submodules(plan);
  }
  return plan;
}

}  // namespace cudaci
