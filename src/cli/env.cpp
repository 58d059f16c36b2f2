#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/pipeline.hpp"
#include "report/json_report.hpp"
#include "toolchain/sources.hpp"
#include "util/suggest.hpp"
namespace cudaci {
namespace {

/// The shell that runs us, as far as its name tells. $SHELL is only the login shell.
std::string calling_shell() {
  const std::string parent(
      before_any(after(read_file_start("/proc/self/stat", 256), ") ").substr(2), " "));
  return trim(read_file_start("/proc/" + parent + "/comm", 16)) == "fish" ? "fish" : "bash";
}

std::string fish_assignment(const std::string& name, const std::string& value) {
  std::string text = "set -gx " + name;
  for (const auto& item : name == "PATH" ? split(value, ":") : Strings{value}) {
    text += " '" + replace_all(replace_all(item, "\\", "\\\\"), "'", "\\'") + "'";
  }
  return text + ";\n";
}

}  // namespace

int command_env(const CommandLine& line) {
  line.allow_operands(0);
  const std::string shell = line.shell.empty() ? calling_shell() : lowercase(line.shell);
  const Strings shells{"bash", "zsh", "fish", "sh"};
  if (!has(shells, shell)) {
    throw usage_error(fmt::format("--shell: unknown shell '{}'", shell), suggest(shell, shells));
  }
  const Settings settings = settings_of(line);
  if (belongs_in_image(settings)) {
    throw usage_error("image is set, and its toolchain exists only inside it",
                      "use `cuda-ci exec -- bash`, or toolkit-image");
  }
  Report report;
  Pipeline pipeline(line, settings, Stages(), report);
  std::string text;
  const Exports& exports = pipeline.set_up().exports;
  for (const auto& name : exports.unset_names()) {
    text += shell == "fish" ? "set -e " + name + ";\n" : "unset " + name + "\n";
  }
  for (const auto& [name, value] : exports.variables()) {
    text += shell == "fish" ? fish_assignment(name, value)
                            : fmt::format("export {}={}\n", name, shell_quote(value));
  }
  print(settings.json ? json_report(report) : text);
  return 0;
}

}  // namespace cudaci
