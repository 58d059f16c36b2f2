#include "cli/help.hpp"

#include "base/os/system.hpp"
#include "cli/commands.hpp"

namespace cudaci {
namespace {

/// Text in a column that starts at `indent` and ends by 100.
std::string wrapped(const std::string& text, std::size_t indent) {
  constexpr std::size_t width = 100;
  Strings lines(1);
  for (const auto& word : split(text, " ")) {
    if (indent + lines.back().size() + word.size() >= width) {
      lines.emplace_back();
    }
    lines.back() += (lines.back().empty() ? "" : " ") + word;
  }
  return join(lines, "\n" + std::string(indent, ' '));
}

/// All of them if `wanted` is nothing.
std::string flag_list(const std::optional<Strings>& wanted) {
  constexpr std::size_t column = 34;
  std::string text;
  for (const auto& option : all_options()) {
    if (!option.is_flag() || (wanted && !has(*wanted, option.name()))) {
      continue;
    }
    std::string help = option.help;
    if (!option.choices.empty()) {
      help += " One of " + join(option.choices, ", ") + ".";
    }
    if (!option.default_value.empty() && !option.is_switch()) {
      help += " Default: " + option.default_value + ".";
    }
    text += fmt::format("  {:{}}{}\n",
                        (option.key == "working-directory" ? "-C, --" : "--") + option.name(),
                        column - 2, wrapped(help, column));
  }
  if (!wanted) {
    return "\nFlags (each is also a key of cuda-ci.yml and a CUDA_CI_ variable):\n" + text;
  }
  return (text.empty() ? "" : "\nCommon flags:\n" + text) + "\n--help-all lists every flag.\n";
}

}  // namespace

int command_help(const CommandLine& line) {
  const std::string topic =
      line.command == "help" && !line.operands.empty() ? line.operands[0] : line.command;
  const auto one = std::ranges::find(all_commands(), topic, &CommandEntry::name);
  std::string text;
  Strings examples;
  std::string flags = "working-directory cuda-version components arch gpu";
  if (one != all_commands().end() && topic != "help") {
    text = fmt::format("{}\n\nUsage: cuda-ci {} [FLAGS] {}\n", one->help, one->name, one->operands);
    examples = one->examples;
    flags = one->common_flags;
  } else {
    text =
        "Sets up CUDA, builds a project and verifies its kernels.\n\nUsage: cuda-ci COMMAND "
        "[FLAGS]\n\nCommands:\n";
    for (const auto& command : all_commands()) {
      if (command.help.empty()) {
        continue;
      }
      text += fmt::format("  {:13}{}\n", command.name, command.help);
      if (is_one_of(command.name, {"run", "setup", "env", "exec"})) {
        append(examples, command.examples);
      }
    }
    text +=
        "\nExit status: 0 success; 1 the build or a check failed; 2 wrong usage or config; 3 the "
        "machine or\n"
        "network cannot supply what was asked; 4 GPU checks are required and this runner cannot "
        "run them.\n";
  }
  print(text + "\nExamples:\n  " + join(examples, "\n  ") + "\n" +
        flag_list(line.wants_all_flags ? std::nullopt : std::optional(split(flags, " "))));
  return 0;
}

}  // namespace cudaci
