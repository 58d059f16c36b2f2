#pragma once

#include "base/formats/yaml.hpp"
#include "base/os/environment.hpp"
#include "config/settings.hpp"

namespace cudaci {

/// One setting: its names in every place where it can be given, its help, and how it is read.
struct Option {
  enum class Type : std::uint8_t { text, choice, boolean, number, list, map, tree };
  enum class Reach : std::uint8_t { everywhere, not_in_file, terminal_only, action_only };

  /// As in cuda-ci.yml, with a dot between a section and its key.
  std::string key;
  Type type = Type::text;
  std::function<void(const YamlNode&)> apply;
  std::string help;
  /// The value that is applied first; empty where there is none or it is derived.
  std::string default_value;
  Strings choices;
  Reach reach = Reach::everywhere;

  /// The name of the flag and of the action's input.
  std::string name() const { return key == "verify.gpu" ? "gpu" : replace_all(key, ".", "-"); }
  std::string variable() const { return "CUDA_CI_" + uppercase(replace_all(name(), "-", "_")); }
  bool is_flag() const { return reach != Reach::action_only; }
  bool is_input() const { return reach != Reach::terminal_only; }
  /// A flag that needs no value.
  bool is_switch() const { return type == Type::boolean && default_value == "false"; }
};

using Options = std::vector<Option>;

}  // namespace cudaci
