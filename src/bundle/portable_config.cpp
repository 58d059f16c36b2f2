#include "bundle/portable_config.hpp"

#include "base/formats/yaml.hpp"
#include "base/os/log.hpp"
#include "bundle/bundle.hpp"

namespace cudaci {
namespace {

/// As JSON, which is YAML too. Comments go, since they may hold an old password.
Json without_secret_values(const YamlNode& node, const Secrets& secrets) {
  if (node.is_scalar()) {
    return secrets.mask(node.text);
  }
  Json kept = node.is_list() ? Json::array() : Json();
  for (const auto& child : node.children) {
    const bool is_command = is_one_of(child.key, {"run", "tests", "command", "before", "args"}) ||
                            (node.is_list() && node.key != "env");
    if (!is_command && secrets.occur_in(child.text)) {
      log::warn(
          "{}: {} holds a secret, so the bundle's config lacks it; give it again where the bundle "
          "is verified",
          child.origin, child.key.empty() ? node.key : child.key);
    } else if (node.is_list()) {
      kept.push_back(without_secret_values(child, secrets));
    } else {
      kept[child.key] = without_secret_values(child, secrets);
    }
  }
  return kept;
}

/// Also those that a flag or a variable has overridden, and that were so never in force.
bool find_secrets(const YamlNode& node, std::string_view parent_key, Secrets& secrets) {
  bool found = parent_key == "env" && is_secret(node.key, node.text);
  secrets.add(found ? node.text : "");
  for (const auto& child : node.children) {
    found = find_secrets(child, node.key, secrets) || found;
  }
  return found || secrets.occur_in(node.text);
}

}  // namespace

std::optional<std::string> config_without_secrets(const fs::path& config, Secrets secrets) {
  const YamlNode tree = read_yaml_file(config, config.parent_path());
  const std::string text = read_file(config);
  if (!find_secrets(tree, "", secrets) && !secrets.occur_in(text)) {
    return std::nullopt;
  }
  return to_text(without_secret_values(tree, secrets));
}

}  // namespace cudaci
