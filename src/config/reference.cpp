#include "config/reference.hpp"

#include "base/formats/json.hpp"
#include "config/action_inputs.hpp"
#include "config/load.hpp"

namespace cudaci {
namespace {

/// The settings with a structure of their own. Each takes one item or a list of them.
constexpr const char* k_item_schemas = R"({
  "verify.tests": {"required": ["run"], "keys": ["name", "run", "cwd", "env", "gpus", "timeout"]},
  "verify.sanitizers": {"required": ["tool"], "keys": ["tool", "only", "except", "args", "suppressions", "timeout"]},
  "verify.budgets": {"required": [], "keys": ["kernel", "registers", "stack", "shared", "spills"]},
  "verify.kernels": {"required": ["kernel", "file", "grid", "block", "args", "reference"],
    "keys": ["name", "kernel", "file", "flags", "sizes", "grid", "block", "shared", "args", "reference",
             "rtol", "atol", "seed", "timeout", "deterministic", "allow-nan", "allow-zeros", "timing"]}
})";

Json tree_schema(const Option& option) {
  const Json shape = parse_json_object(k_item_schemas).at(option.key);
  Json item{{"type", Json::array({"object", "string"})},
            {"additionalProperties", false},
            {"required", shape.at("required")}};
  for (const auto& key : texts_member(shape, "keys")) {
    item["properties"][key] = Json::object();
  }
  return {{"anyOf", Json::array({item, Json{{"type", "array"}, {"items", item}}})}};
}

Json value_schema(const Option& option) {
  const Json scalar = Json::array({"string", "number"});
  switch (option.type) {
    case Option::Type::choice: {
      Json choices = option.choices;
      // YAML reads these bare words as truth values.
      if (has(option.choices, "true")) {
        choices.push_back(true);
      }
      if (has(option.choices, "false") || has(option.choices, "off")) {
        choices.push_back(false);
      }
      return {{"enum", choices}};
    }
    case Option::Type::boolean:
      return {{"type", "boolean"}};
    case Option::Type::number:
      return {{"type", "integer"}};
    case Option::Type::list:
      return {{"type", Json::array({"array", "string", "number"})}, {"items", {{"type", scalar}}}};
    case Option::Type::map:
      return {{"type", Json::array({"object", "array", "string"})}};
    case Option::Type::tree:
      return tree_schema(option);
    default:
      return {{"type", scalar}};
  }
}

std::string description(const Option& option, const char* quote) {
  const auto quoted = [&](const std::string& text) { return quote + text + quote; };
  std::string text = option.help;
  if (!option.choices.empty()) {
    text += " One of " + quoted(join(option.choices, quoted(", "))) + ".";
  }
  if (!option.default_value.empty()) {
    text += " Default: " + quoted(option.default_value) + ".";
  }
  return text;
}

std::string heading_of(const Option& option) {
  if (option.reach == Option::Reach::action_only) {
    return "Only in the action";
  }
  if (option.reach != Option::Reach::everywhere) {
    return "Not in the config file";
  }
  return contains(option.key, ".") ? fmt::format("Under `{}`", before_any(option.key, "."))
                                   : "At the top level";
}

}  // namespace

std::string config_schema(const Options& options) {
  const Json section{{"type", Json::array({"object", "null"})}, {"additionalProperties", false}};
  Json schema = section;
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "cuda-ci.yml";
  for (const auto& option : options) {
    if (option.reach != Option::Reach::everywhere) {
      continue;
    }
    Json* node = &schema;
    for (const auto& part : split(option.key, ".")) {
      if (node->is_null()) {
        *node = section;
      }
      node = &(*node)["properties"][part];
    }
    *node = value_schema(option);
    (*node)["description"] = description(option, "");
  }
  return to_text(schema) + "\n";
}

std::string action_inputs_block(const Options& options) {
  std::string text = "inputs:\n";
  const auto add = [&](const std::string& name, const std::string& help) {
    text += fmt::format("  {}:\n    description: {}\n", name, Json(help).dump());
  };
  for (const auto& option : options) {
    if (option.is_input()) {
      add(option.name(), description(option, ""));
    }
  }
  for (const auto& alias : input_aliases()) {
    add(alias.name, alias.option.empty() ? "Another action's input; ignored."
                                         : "Another action's name for " + alias.option + ".");
  }
  return text;
}

std::string settings_page(const Options& options) {
  std::string text = R"(<!-- Generated from src/config/option_table.cpp by scripts/generate. -->
# Settings

A flag or action input wins over a variable, that over `cuda-ci.yml`, and that over the default.
A setting's variable is `CUDA_CI_` and its flag in capitals: `--build-preset` is
`CUDA_CI_BUILD_PRESET`. [Writing the config](config.md) describes the kinds of value.
)";
  std::string heading;
  for (const auto& option : options) {
    const bool in_file = option.reach == Option::Reach::everywhere;
    if (std::exchange(heading, heading_of(option)) != heading_of(option)) {
      text += fmt::format("\n## {}\n\n|{} {} | Meaning |\n|{}---|---|\n", heading,
                          in_file ? " Key |" : "", option.is_flag() ? "Flag and input" : "Input",
                          in_file ? "---|" : "");
    }
    text += fmt::format("|{} `{}`{} | {} |\n",
                        in_file ? " `" + split(option.key, ".").back() + "` |" : "", option.name(),
                        option.is_input() ? "" : " (no input)", description(option, "`"));
  }
  return text;
}

}  // namespace cudaci
