#include "cli/env.hpp"

#include "app/run.hpp"
#include "base/os/system.hpp"
#include "base/text/suggest.hpp"
#include "cli/commands.hpp"
#include "report/json_report.hpp"

namespace cudaci {
namespace {

std::string fish_assignment(const std::string& name, const std::string& value) {
  std::string text = "set -gx " + name;
  const Strings items = name == "PATH" ? split(value, ":") : Strings{value};
  for (const auto& item : items) {
    text += " '" + replace_all(replace_all(item, "\\", "\\\\"), "'", "\\'") + "'";
  }
  return text + ";\n";
}

}  // namespace

int command_env(const CommandLine& line) {
  line.allow_operands(0);
  // $SHELL is only the login shell.
  const char* calling_shell = parent_program_name() == "fish" ? "fish" : "bash";
  const std::string shell = line.shell.empty() ? calling_shell : lowercase(line.shell);
  const Strings shells{"bash", "zsh", "fish", "sh"};
  if (!has(shells, shell)) {
    throw usage_error(fmt::format("--shell: unknown shell '{}'", shell), suggest(shell, shells));
  }
  const Settings settings = line.read_settings();
  if (belongs_in_image(line, settings)) {
    throw usage_error("image is set, and its toolchain exists only inside it",
                      "use `cuda-ci exec -- bash`, or toolkit-image");
  }
  Report report{.gpu_mode = settings.verify.gpu,
                .setup = Pipeline(line, settings, Stages()).set_up(Libraries::as_asked)};
  std::string text;
  const Exports& exports = report.setup->exports;
  for (const auto& name : exports.unset_names()) {
    text += shell == "fish" ? "set -e " + name + ";\n" : "unset " + name + "\n";
  }
  for (const auto& [name, value] : exports.variables()) {
    text += shell == "fish" ? fish_assignment(name, value)
                            : fmt::format("export {}={}\n", name, shell_quote(value));
  }
  report.mask(line.secrets);
  settings.json ? publish_json(report, {.json = true}) : print(text);
  return 0;
}

}  // namespace cudaci
