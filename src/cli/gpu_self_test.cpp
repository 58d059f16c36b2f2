#include "cli/gpu_self_test.hpp"

#include "app/plan.hpp"
#include "app/requests.hpp"
#include "base/os/system.hpp"
#include "build_info.hpp"
#include "cli/commands.hpp"
#include "launcher/protocol/protocol.hpp"
#include "report/report.hpp"
#include "toolchain/tools.hpp"
#include "verify/self_test.hpp"

namespace cudaci {
namespace {

/// As much of the toolkit as tells which tools a run would use. No compiler is downloaded.
Toolkit toolkit_for_tools(Plan& plan) {
  const ToolchainRequest asked = toolchain_request(plan);
  const auto request = asked.source.installs ? packages_request(plan) : std::nullopt;
  if (!request) {
    return asked.source.obtain(asked, plan.store, plan.resolver);
  }
  const Resolution resolution = plan.resolver.resolve(*request);
  return {.source = name_of(resolution.source),
          .cuda_version = Version::of(resolution.cuda_version),
          .resolution = resolution};
}

std::string table_cell(const std::string& text) {
  return replace_all(replace_all(printable(text), "|", "\\|"), "\n", " ");
}

std::string as_markdown(const Variables& facts, const Checks& checks) {
  std::string table = "| Check | Result | Detail |\n|---|---|---|\n";
  for (const auto& [name, text] : facts) {
    table += fmt::format("| {} | | {} |\n", name, table_cell(text));
  }
  std::string logs;
  for (const auto& check : checks) {
    table += fmt::format("| {} | {} | {} |\n", check.name, name_of(check.verdict()),
                         table_cell(check.summary + (check.hint.empty() ? "" : "; " + check.hint)));
    if (!check.details.empty()) {
      logs += fmt::format("\n{} wrote:\n\n    {}\n", check.name,
                          printable(join(check.details, "\n    ")));
    }
  }
  return fmt::format("{}{}\nVerdict: {}\n", table, logs, name_of(verdict_of(checks)));
}

}  // namespace

int command_gpu_self_test(const CommandLine& line) {
  Plan plan(line, line.read_settings());
  Variables facts{{"cuda-ci", fmt::format("{} on {}, glibc {}", k_version, host_platform().name(),
                                          host_platform().glibc.text())}};
  std::optional<Toolkit> toolkit;
  const auto tool_root = [&](const std::string& component) {
    if (!toolkit) {
      toolkit = toolkit_for_tools(plan);
    }
    const Tool tool = obtain_tool(component, *toolkit, plan.store, plan.resolver, plan.environment);
    facts[component] = tool.package ? tool.package->file_name() : "the toolkit's own";
    return tool.root;
  };
  const Checks checks = self_test_gpus(plan.gpus, plan.settings.verify, tool_root,
                                       plan.environment.with(plan.settings.verify.env));
  if (const auto& driver = plan.gpus.listed().driver) {
    facts["driver"] = "for CUDA " + driver->text();
  }
  Json json{{"verdict", name_of(verdict_of(checks))}, {"facts", facts}};
  for (const auto& check : checks) {
    json["checks"].push_back({{"name", check.name},
                              {"verdict", name_of(check.verdict())},
                              {"summary", check.summary},
                              {"hint", check.hint},
                              {"details", check.details}});
  }
  print(line.secrets.mask(plan.settings.json ? to_text(json) + "\n" : as_markdown(facts, checks)));
  return static_cast<int>(exit_code_of(checks, GpuMode::required));
}

}  // namespace cudaci
