#include "config/verify_values.hpp"

#include "config/values.hpp"

namespace cudaci {
namespace {

GpuNeed read_gpu_need(const YamlNode& node) {
  constexpr unsigned most_gpus = 64;
  if (lowercase(read_text(node)) == "whole") {
    return {1, true};
  }
  const unsigned count = read_count(node, 0, most_gpus);
  return {count, count > 1};
}

TestCommand read_test(const YamlNode& node) {
  if (!node.is_map()) {
    return {.name = read_text(node), .run = read_text(node)};
  }
  node.require_keys_from({"name", "run", "cwd", "env", "gpus", "timeout"});
  TestCommand test{.run = read_text(node.at("run")), .env = read_variables(node.at("env"))};
  test.name = node.at("name").is_null() ? test.run : read_text(node.at("name"));
  if (!node.at("cwd").is_null()) {
    test.cwd = read_text(node.at("cwd"));
  }
  if (!node.at("gpus").is_null()) {
    test.gpus = read_gpu_need(node.at("gpus"));
  }
  if (!node.at("timeout").is_null()) {
    test.timeout = read_duration(node.at("timeout"));
  }
  return test;
}

}  // namespace

void read_tests(const YamlNode& node, const Strings& suites, VerifyOptions& verify) {
  const YamlNode tree = structured(node);
  const std::vector<YamlNode> items = one_or_many(tree);
  verify.commands.clear();
  verify.suite = items.size() == 1 ? lowercase(trim(items[0].text)) : "";
  if (has(suites, verify.suite)) {
    return;
  }
  verify.suite = "commands";
  if (tree.is_scalar()) {
    for (const auto& line : read_lines(tree)) {
      verify.commands.push_back({.name = line, .run = line});
    }
    return;
  }
  for (const auto& item : items) {
    verify.commands.push_back(read_test(item));
    if (verify.commands.back().run.empty()) {
      throw item.error("a test's command is empty", "give it a command to run");
    }
  }
}

std::vector<SanitizerOptions> read_sanitizers(const YamlNode& node) {
  const Strings tools = names_of(SanitizerTool());
  Strings choices = tools;
  choices.emplace_back("all");
  std::vector<SanitizerOptions> sanitizers;
  for (const auto& item : one_or_many(structured(node))) {
    SanitizerOptions settings;
    if (item.is_map()) {
      item.require_keys_from({"tool", "only", "except", "args", "suppressions", "timeout"});
      read_text(item.at("tool"));
      settings = {.only = read_words(item.at("only")),
                  .except = read_words(item.at("except")),
                  .args = read_arguments(item.at("args"))};
      if (!item.at("suppressions").is_null()) {
        settings.suppressions = read_text(item.at("suppressions"));
      }
      if (!item.at("timeout").is_null()) {
        settings.timeout = read_duration(item.at("timeout"));
      }
    }
    const YamlNode& named = item.is_map() ? item.at("tool") : item;
    for (const auto& word : named.words()) {
      const std::string choice = read_choice(word, choices);
      const Strings chosen_tools = choice == "all" ? tools : Strings{choice};
      for (const auto& tool : chosen_tools) {
        settings.tool = parse_name<SanitizerTool>(tool).value_or(SanitizerTool());
        std::erase_if(sanitizers,
                      [&](const auto& earlier) { return earlier.tool == settings.tool; });
        sanitizers.push_back(settings);
      }
    }
  }
  std::ranges::sort(sanitizers, {}, &SanitizerOptions::tool);
  return sanitizers;
}

std::vector<ResourceBudget> read_budgets(const YamlNode& node) {
  std::vector<ResourceBudget> budgets;
  for (const auto& item : one_or_many(structured(node))) {
    item.require_keys_from({"kernel", "registers", "stack", "shared", "spills"});
    ResourceBudget& budget = budgets.emplace_back();
    for (const auto& child : item.children) {
      if (child.key == "kernel") {
        budget.kernel = read_text(child);
      } else {
        budget.limits[child.key] = read_size(child);
      }
    }
    if (budget.limits.empty()) {
      throw item.error("a budget sets no limit", "add registers, stack, shared or spills");
    }
  }
  return budgets;
}

Shard read_shard(const YamlNode& node) {
  constexpr std::uint64_t most_shards = 10'000;
  const std::string text = read_text(node);
  const auto index = parse_number(trim(before_any(text, "/")));
  const auto count = parse_number(trim(after(text, "/")));
  if (!index || !count || *index < 1 || *index > *count || *count > most_shards) {
    throw node.error(fmt::format("'{}' is not a shard", text), "write 2/4 for the second of four");
  }
  return {static_cast<unsigned>(*index), static_cast<unsigned>(*count)};
}

}  // namespace cudaci
