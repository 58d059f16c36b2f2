#include <fmt/format.h>

#include "build/python_setup.hpp"
#include "cache/ccache_program.hpp"
#include "cli/commands.hpp"
#include "store/installer.hpp"
#include "store/upkeep.hpp"
#include "toolchain/glibc_mend.hpp"
#include "toolchain/requirements.hpp"
#include "toolchain/setup.hpp"
#include "toolchain/sources.hpp"
#include "util/json.hpp"
#include "util/log.hpp"
#include "util/parallel.hpp"
namespace cudaci {
namespace {

struct Finding {
  std::string topic;
  /// "ok", "note" or "problem"
  std::string state;
  std::string text;
  std::string hint;
};
using Findings = std::vector<Finding>;

void examine_machine(const Plan& plan, Findings& findings) {
  const Resources resources = plan.machine.resources();
  findings.push_back(
      {"machine", "ok",
       fmt::format("{}, glibc {}, {} cores, {}; builds run {} jobs", Platform::host().name(),
                   Platform::host().glibc.text(), resources.cores, format_size(resources.memory),
                   size_parallelism(resources, plan.settings.build, plan.environment()).jobs)});
  const GpuSurvey& survey = plan.machine.working_gpus();
  if (survey.gpus.empty()) {
    findings.push_back({"gpu", "note", survey.problem,
                        survey.hint + "; without one, `run` needs --gpu optional or off"});
  } else {
    findings.push_back({"gpu", "ok",
                        fmt::format("{}, with a driver for CUDA {}", survey.describe(),
                                    survey.driver.value_or(Version{0}).text())});
  }
  const auto [system, file] = detect_build_system(plan.settings.project);
  findings.push_back({"project", system.empty() ? "note" : "ok",
                      system.empty() ? "no known build system in " + plan.settings.project.string()
                                     : fmt::format("{}, because of {}", system, file)});
}

void examine_python(const Plan& plan, Findings& findings) {
  const Settings& settings = plan.settings;
  const bool is_package = detect_build_system(settings.project).first == "pip";
  if (!is_package && settings.python.empty()) {
    return;
  }
  try {
    const PythonEnvironment python(plan.python(), plan.environment());
    const Strings lacking =
        unmet_requirements(is_package ? build_requirements(plan) : Strings(), python);
    Finding finding{"python", "ok",
                    fmt::format("{} ({})", python.python().string(), python.version().text())};
    if (!lacking.empty()) {
      finding = {"python", "note", finding.text + " lacks " + join(lacking, ", "),
                 python.is_externally_managed()
                     ? "`cuda-ci build` makes a .venv in the project, and installs them there"
                     : "`cuda-ci build` installs them"};
    }
    findings.push_back(finding);
  } catch (const Error& problem) {
    findings.push_back({"python", "note", problem.what(), problem.hint()});
  }
}

/// Removes the damaged entries, and returns whether there were any.
bool examine_store(const Store& store, Findings& findings) {
  const Strings entries = store.entries();
  Strings damage(entries.size());
  parallel_for(entries.size(), usable_cores(),
               [&](std::size_t i) { damage[i] = find_damage(store, entries[i]); });
  const std::size_t before = findings.size();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (damage[i].empty()) {
      continue;
    }
    store.remove(entries[i]);
    findings.push_back({"store", "note",
                        fmt::format("{} was damaged ({}); it is removed, to be installed again",
                                    entries[i], damage[i])});
  }
  if (findings.size() > before) {
    return true;
  }
  findings.push_back(
      {"store", "ok",
       fmt::format("{} entries in {}, all whole", entries.size(), store.root().string())});
  return false;
}

/// Says what set-up would do, without downloading a toolchain that was never asked for.
void examine_missing_toolchain(const Plan& plan, const Resolution& resolution, Findings& findings) {
  findings.push_back({"toolchain", "note",
                      fmt::format("CUDA {} from {} is not installed yet", resolution.cuda_version,
                                  resolution.source),
                      "run `cuda-ci setup`"});
  const Version release = Version::of(resolution.cuda_version);
  const CompilerLimits limits = CompilerLimits::known_for(release);
  Strings refused;
  const auto compiler = plan.machine.choose_host_compiler(limits, refused);
  if (!compiler) {
    throw unavailable(
        fmt::format("CUDA {} needs {}, and there is {}", release.text(), limits.describe(),
                    refused.empty() ? "none" : "only " + join(refused, ", ")),
        "install one");
  }
  findings.push_back({"compiler", "ok", compiler->describe()});
}

void examine_toolchain(const Plan& plan, Supply& supply, bool reinstall, Findings& findings) {
  if (const auto request = request_of(plan);
      request && !reinstall && plan.settings.source != "python") {
    const Resolution resolution = supply.resolve(*request);
    // With PyTorch's wheels, the root is another than the resolution's own.
    const bool has_compiler =
        plan.uses_torch() &&
        supply.store().has(entry_of(find_package(resolution.packages, "nvcc").value()));
    if (!has_compiler && !is_installed(supply.store(), resolution)) {
      return examine_missing_toolchain(plan, resolution, findings);
    }
  }
  const Toolkit toolkit = obtain_toolkit(plan, supply);
  Strings components;
  for (const auto& [name, version] : toolkit.components) {
    components.push_back(name + " " + version);
  }
  findings.push_back({"toolchain", "ok",
                      fmt::format("CUDA {} from {}, in {}: {}", toolkit.cuda_version,
                                  toolkit.source, toolkit.root.string(), join(components, ", "))});
  if (const Strings mended = mended_functions(toolkit.root); !mended.empty()) {
    findings.push_back(
        {"glibc", "ok",
         fmt::format(
             "the root's {} is mended: {} are noexcept wherever glibc 2.41 or later says so",
             k_math_header, join(mended, ", "))});
  }
  const Toolchain toolchain = complete_toolchain(plan, supply.store(), toolkit, true);
  findings.push_back(
      {"compiler", "ok", toolchain.host_compiler.value_or(HostCompiler()).describe()});
  if (!toolchain.architectures.empty()) {
    findings.push_back({"arch", "ok", join(architecture_texts(toolchain.architectures), ", ")});
  }
  if (const auto& driver = plan.machine.gpus().driver;
      driver && driver->part(0) < Version::of(toolkit.cuda_version).part(0)) {
    throw unavailable(fmt::format("the driver supports CUDA {}, which is too old for {}",
                                  driver->text(), toolkit.cuda_version),
                      "upgrade the driver, or choose an older cuda-version");
  }
}

}  // namespace

int command_doctor(const CommandLine& line) {
  line.allow_operands(0);
  const Plan plan = make_plan(settings_of(line), Environment::current(), {});
  Supply supply(plan);
  Findings findings;
  examine_machine(plan, findings);
  examine_python(plan, findings);
  const bool was_damaged = examine_store(supply.store(), findings);
  ExitCode status = ExitCode::success;
  try {
    examine_toolchain(plan, supply, was_damaged, findings);
  } catch (const Error& problem) {
    findings.push_back({"toolchain", "problem", problem.what(), problem.hint()});
    status = problem.code();
  }
  const fs::path ccache = plan.settings.cache.enabled ? obtain_ccache(plan, supply) : fs::path();
  findings.push_back({"ccache", ccache.empty() ? "note" : "ok",
                      ccache.empty() ? "none, so builds are not cached" : ccache.string()});

  Json json{{"findings", Json::array()}};
  std::string text;
  for (const auto& [topic, state, what, hint] : findings) {
    json["findings"].push_back(
        {{"topic", topic}, {"state", state}, {"text", what}, {"hint", hint}});
    text += fmt::format("{:8}{:10}{}\n", state, topic, what) +
            (hint.empty() ? "" : fmt::format("{:18}hint: {}\n", "", hint));
  }
  print(log::without_secrets(plan.settings.json ? to_text(json) + "\n" : text));
  return static_cast<int>(status);
}

}  // namespace cudaci
