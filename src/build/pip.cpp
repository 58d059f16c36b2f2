#include "build/pip.hpp"

#include "toolchain/python_environment.hpp"
#include "util/process.hpp"
namespace cudaci {
namespace {

fs::path python_of(const BuildRunner& runner) {
  return find_python(runner.plan.settings.python, runner.plan.environment());
}

bool uses_uv(const BuildRunner& runner) {
  if (runner.settings().installer != "auto") {
    return runner.settings().installer == "uv";
  }
  const bool has_pip =
      capture({{python_of(runner), "-c",
                "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pip'))"},
               runner.environment})
          .status.ok();
  if (!has_pip && !runner.environment.find_program("uv")) {
    throw unavailable(python_of(runner).string() + " has no pip, and uv is not on PATH",
                      "install one of them, or choose another python");
  }
  return !has_pip;
}

/// By variable, since the address may hold a password.
Variables index_variables(const Settings& settings) {
  Variables variables{{"PIP_DISABLE_PIP_VERSION_CHECK", "1"}};
  if (contains(settings.index_url, "://")) {
    variables.insert(
        {{"PIP_INDEX_URL", settings.index_url}, {"UV_DEFAULT_INDEX", settings.index_url}});
  }
  if (settings.offline) {
    variables.insert({{"PIP_NO_INDEX", "1"}, {"UV_OFFLINE", "1"}});
  }
  return variables;
}

/// setuptools reuses objects whose headers or flags have changed, so it starts from nothing and
/// leaves the reuse to the compiler cache.
Variables fresh_build_folders(const BuildRunner& runner) {
  const fs::path scratch = runner.folder / "cuda-ci-python";
  remove_tree(scratch);
  const std::string own =
      read_file_if_present(runner.environment.get("DIST_EXTRA_CONFIG")).value_or("");
  if (!own.empty()) {
    return {};
  }
  replace_file(
      scratch / "setuptools.cfg",
      "[build]\nbuild_base = " + replace_all((scratch / "setuptools").native(), "%", "%%") + "\n");
  Variables variables{{"DIST_EXTRA_CONFIG", scratch / "setuptools.cfg"}};
  if (!runner.environment.has("SKBUILD_BUILD_DIR")) {
    variables["SKBUILD_BUILD_DIR"] = scratch / "scikit-build";
  }
  if (!runner.environment.has("NVTE_CMAKE_BUILD_DIR")) {
    variables["NVTE_CMAKE_BUILD_DIR"] = scratch / "transformer-engine";
  }
  return variables;
}

}  // namespace

void install_wheels(const BuildRunner& runner, const Paths& wheels) {
  const fs::path python = python_of(runner);
  Strings command = uses_uv(runner) ? Strings{"uv", "pip", "install", "--python", python}
                                    : Strings{python, "-m", "pip", "install"};
  command.insert(command.end(), wheels.begin(), wheels.end());
  // Two steps, or the dependencies would be reinstalled too.
  Strings alone = command;
  append(alone, {"--no-deps", "--force-reinstall"});
  runner.run("installing the wheel", alone, index_variables(runner.plan.settings));
  if (runner.settings().deps) {
    runner.run("installing the wheel's dependencies", command,
               index_variables(runner.plan.settings));
  }
}

void build_with_pip(const BuildRunner& runner, BuildOutput& output) {
  const fs::path wheels = runner.folder / "cuda-ci-wheels";
  remove_tree(wheels);
  const fs::path python = python_of(runner);
  Strings command =
      uses_uv(runner)
          ? Strings{"uv", "build", "--wheel", "--python", python, "--out-dir", wheels}
          : Strings{python,           "-m",          "pip", "wheel", "--verbose", "--no-deps",
                    "--no-cache-dir", "--wheel-dir", wheels};
  if (!runner.settings().isolation) {
    command.emplace_back("--no-build-isolation");
  }
  append(command, runner.settings().args);
  command.push_back(runner.project());
  Variables variables = fresh_build_folders(runner);
  variables.merge(index_variables(runner.plan.settings));
  // The environment's own ninja and cmake, as if it were activated, but behind our compilers.
  const Strings path = split(runner.environment.get("PATH"), ":");
  if (!has(path, python.parent_path().native())) {
    variables["PATH"] = join(path, ":") + ":" + python.parent_path().string();
  }
  runner.run("building the wheel", command, variables);
  std::ranges::copy_if(list_folder(wheels), std::back_inserter(output.wheels),
                       [](const auto& file) { return file.extension() == ".whl"; });
  if (output.wheels.empty()) {
    throw failure("the build made no wheel in " + wheels.string(), "check build.args");
  }
  install_wheels(runner, output.wheels);
}

}  // namespace cudaci
