#include "build/python_setup.hpp"

#include <fmt/format.h>

#include "build/build_runner.hpp"
#include "packages/metadata.hpp"
#include "plan/python_project.hpp"
#include "util/log.hpp"

namespace cudaci {
namespace {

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

bool needs_uv(const Plan& plan) {
  if (plan.settings.build.installer != "auto") {
    return plan.settings.build.installer == "uv";
  }
  const bool has_pip =
      capture({{plan.python(), "-c",
                "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pip'))"},
               plan.environment()})
          .status.ok();
  if (!has_pip && !plan.environment().find_program("uv")) {
    throw unavailable(plan.python().string() + " has no pip, and uv is not on PATH",
                      "install one of them, or choose another python");
  }
  return !has_pip;
}

void run_before_toolchain(const Plan& plan, const std::string& step, const Strings& command,
                          Variables more = {}) {
  more.merge(index_variables(plan.settings));
  Annotations none;
  const Toolchain no_toolchain;
  try {
    BuildRunner{plan, no_toolchain, plan.environment(), {}, 1, none}.run(step, command, more);
  } catch (const Error& problem) {
    throw unavailable(problem.what(),
                      "mend that, or set python to an environment that has what the build needs");
  }
}

void sync_uv_lock(const Plan& plan, const fs::path& folder) {
  if (plan.environment().find_program("uv")) {
    run_before_toolchain(plan, "installing what uv.lock pins",
                         {"uv", "sync", "--frozen", "--inexact", "--no-install-project"},
                         {{"UV_PROJECT_ENVIRONMENT", folder}});
  } else {
    log::warn("uv is not on PATH, so the versions in uv.lock are not installed");
  }
}

void make_virtual_environment(const Plan& plan, const fs::path& folder) {
  log::info("{} belongs to the system, so the wheel is built with a new {}", plan.python().string(),
            folder.string());
  Strings command{plan.python(), "-m", "venv", "--system-site-packages", folder};
  if (!capture({{plan.python(), "-c", "import ensurepip"}, plan.environment()}).status.ok()) {
    needs_uv(plan);  // Refuses unless there is uv, or a pip that the new environment will see.
    command.emplace_back("--without-pip");
  }
  run_before_toolchain(plan, "making " + folder.string(), command);
  replace_file(folder / ".gitignore", "*\n");
}

}  // namespace

Installer::Installer(const Plan& plan)
    : m_python(plan.python()),
      m_is_uv(needs_uv(plan)),
      m_variables(index_variables(plan.settings)) {}

Strings Installer::install_command() const {
  return m_is_uv ? Strings{"uv", "pip", "install", "--python", m_python}
                 : Strings{m_python, "-m", "pip", "install"};
}

Strings unmet_requirements(const Strings& requirements, const PythonEnvironment& python) {
  Strings unmet;
  for (const auto& text : requirements) {
    // One with an address has no versions, and is met by its name alone.
    const Requirement requirement = Requirement::parse(text).value_or(
        Requirement{required_package(text), {}, std::string(trim(after(text, ";")))});
    const auto installed = python.wheels().find(requirement.package);
    if (requirement.applies(Platform::host(), "", python.version()) &&
        (installed == python.wheels().end() ||
         !requirement.versions.allows(installed->second.version))) {
      unmet.push_back(text);
    }
  }
  return unmet;
}

Strings build_requirements(const Plan& plan) {
  const PythonProject project = PythonProject::read(plan.settings.project);
  Strings requirements = plan.settings.build.isolation ? Strings() : project.build_requirements;
  const auto lists_torch = [&] { return lists_package(requirements, "torch"); };
  // Without ninja, PyTorch compiles one file at a time.
  if (lists_torch() && !plan.settings.offline && !plan.environment().find_program("ninja")) {
    requirements.emplace_back("ninja");
  }
  if (plan.settings.cuda_version == "torch" && !lists_torch()) {
    requirements.emplace_back("torch");
  }
  return requirements;
}

void install_requirements(const Plan& plan, const Strings& requirements) {
  const PythonEnvironment python(plan.python(), plan.environment());
  Strings lacking;
  for (const auto& requirement : unmet_requirements(requirements, python)) {
    const auto installed = python.wheels().find(required_package(requirement));
    if (installed != python.wheels().end() &&
        is_one_of(installed->first, {"torch", "jax", "jaxlib", "tensorflow"})) {
      log::warn("the project asks for {}, and is built with the installed {}", requirement,
                installed->second.version.text());
    } else {
      lacking.push_back(requirement);
    }
  }
  if (!lacking.empty()) {
    Strings command = Installer(plan).install_command();
    command.emplace_back("--");
    append(command, lacking);
    run_before_toolchain(plan, "installing the build's requirements", command);
  }
}

void prepare_python(const Plan& plan) {
  const Settings& settings = plan.settings;
  const fs::path own = project_environment(settings.project, plan.environment());
  Strings requirements = build_requirements(plan);
  const auto chosen = [&] {
    return chosen_python(settings.python, settings.project, plan.environment());
  };
  if (is_file(settings.project / "uv.lock") &&
      (chosen().empty() || real_path(chosen()) == real_path(own))) {
    sync_uv_lock(plan, own);
  }
  if (chosen().empty() && !is_present(own) &&
      !plan.environment().has("PIP_BREAK_SYSTEM_PACKAGES") &&
      PythonEnvironment(plan.python(), plan.environment()).is_externally_managed()) {
    make_virtual_environment(plan, own);
    if (!settings.offline) {
      requirements.emplace_back("pytest");
    }
  }
  install_requirements(plan, requirements);
}

}  // namespace cudaci
