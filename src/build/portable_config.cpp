#include "build/portable_config.hpp"

#include "util/json.hpp"
#include "util/log.hpp"
#include "util/secrets.hpp"
#include "util/yaml.hpp"

namespace cudaci {
namespace {

/// As JSON, which is YAML too. Comments go, since they may hold an old password.
Json without_secret_values(const YamlNode& node) {
  if (node.is_scalar()) {
    return log::without_secrets(node.text);
  }
  Json kept = node.is_list() ? Json::array() : Json();
  for (const auto& child : node.children) {
    const bool is_command = is_one_of(child.key, {"run", "tests", "command", "before", "args"}) ||
                            (node.is_list() && node.key != "env");
    if (!is_command && log::without_secrets(child.text) != child.text) {
      log::warn(
          "{}: {} holds a secret, so the bundle's config lacks it; give it again where the bundle "
          "is verified",
          child.origin, child.key.empty() ? node.key : child.key);
    } else if (node.is_list()) {
      kept.push_back(without_secret_values(child));
    } else {
      kept[child.key] = without_secret_values(child);
    }
  }
  return kept;
}

/// Also those that a flag or a variable has overridden, and that were so never in force.
bool hide_secret_variables(const YamlNode& node, bool is_variable) {
  bool found = is_variable && is_secret(node.key, node.text);
  log::hide(found ? node.text : "");
  for (const auto& child : node.children) {
    found = hide_secret_variables(child, node.key == "env") || found;
  }
  return found || log::without_secrets(node.text) != node.text;
}

}  // namespace

std::optional<std::string> config_without_secrets(const fs::path& config) {
  const YamlNode tree = read_yaml_file(config);
  const std::string text = read_file(config);
  if (!hide_secret_variables(tree, false) && log::without_secrets(text) == text) {
    return std::nullopt;
  }
  return to_text(without_secret_values(tree));
}

}  // namespace cudaci
