#include "config/load.hpp"

#include <fmt/format.h>

#include "config/option.hpp"
#include "config/values.hpp"
#include "util/log.hpp"
#include "util/suggest.hpp"
#include "util/url.hpp"
namespace cudaci {
namespace {

YamlNode scalar(const std::string& key, const std::string& text, const std::string& origin) {
  return {.kind = YamlNode::Kind::scalar, .text = text, .key = key, .origin = origin};
}

/// What the flags or inputs give for an option, else its variable; null if neither does.
std::vector<YamlNode> values_above_file(const Option& option, const GivenValues& given,
                                        const Environment& environment) {
  std::vector<YamlNode> values;
  if (environment.has(option.variable())) {
    values.push_back(scalar(option.name(), environment.get(option.variable()), option.variable()));
  }
  const bool repeats_add_up = option.type == Option::Type::list ||
                              option.type == Option::Type::tree || option.type == Option::Type::map;
  bool repeated = false;
  for (const auto& each : given) {
    if (each.name != option.name()) {
      continue;
    }
    if (std::exchange(repeated, true) && repeats_add_up) {
      values.back().text += "\n" + each.value;
    } else {
      values.push_back(scalar(each.name, each.value, each.origin));
    }
  }
  return values;
}

fs::path given_path(const std::string& key, const GivenValues& given,
                    const Environment& environment) {
  const auto values =
      values_above_file(*std::ranges::find(all_options(), key, &Option::key), given, environment);
  return values.empty() ? fs::path() : read_path(values.back());
}

fs::path find_config(const GivenValues& given, const Environment& environment,
                     const fs::path& fallback) {
  if (fs::path named = given_path("config", given, environment); !named.empty()) {
    return named;
  }
  const fs::path usual = fs::absolute(k_config_file_name);
  const fs::path other_spelling = fs::path(usual).replace_extension(".yaml");
  if (is_present(usual) && is_present(other_spelling)) {
    throw usage_error("both cuda-ci.yml and cuda-ci.yaml exist", "keep one of them");
  }
  for (const auto& path : {usual, other_spelling, fallback}) {
    if (is_present(path) || is_link(path)) {
      return path;
    }
  }
  return {};
}

void apply_section(const YamlNode& section, const std::string& prefix,
                   const std::vector<Option>& options) {
  if (section.is_null()) {
    return;
  }
  Strings keys;
  Strings all_keys;
  for (const auto& option : options) {
    if (option.reach != Option::Reach::everywhere) {
      continue;
    }
    all_keys.push_back(option.key);
    if (option.key.starts_with(prefix)) {
      add_once(keys, std::string(before_any(option.key.substr(prefix.size()), ".")));
    }
  }
  for (const auto& child : section.is_map() ? section.children : std::vector<YamlNode>()) {
    const auto misplaced = std::ranges::find_if(all_keys, [&](const std::string& key) {
      return key == child.key || after(key, ".") == child.key ||
             replace_all(key, ".", "-") == child.key;
    });
    if (!has(keys, child.key) && misplaced != all_keys.end()) {
      throw child.error(fmt::format("unknown key '{}' at this level", child.key),
                        contains(*misplaced, ".")
                            ? fmt::format("write '{}:' indented under '{}:'",
                                          after(*misplaced, "."), before_any(*misplaced, "."))
                            : "it belongs at the top level, without indentation");
    }
  }
  section.require_keys_from(keys);
  for (const auto& child : section.children) {
    const auto option = std::ranges::find(options, prefix + child.key, &Option::key);
    if (option == options.end()) {
      apply_section(child, child.key + ".", options);
    } else if (!child.is_null()) {
      option->apply(child);
    }
  }
}

fs::path default_store(const Environment& environment) {
  if (environment.has("RUNNER_TOOL_CACHE")) {
    return fs::path(environment.get("RUNNER_TOOL_CACHE")) / "cuda-ci";
  }
  if (environment.get("XDG_CACHE_HOME").starts_with('/')) {
    return fs::path(environment.get("XDG_CACHE_HOME")) / "cuda-ci";
  }
  if (environment.has("HOME")) {
    return fs::path(environment.get("HOME")) / ".cache/cuda-ci";
  }
  throw usage_error("there is no folder for the store, since HOME is not set",
                    "name one with --store");
}

void hide_secrets(const Settings& settings) {
  for (const auto& url :
       {settings.index_url, settings.archives_url, settings.cache.remote, settings.cache.ccache_url,
        settings.bazel.remote_cache, settings.bazel.remote_executor, settings.build.prebuilt}) {
    const std::string_view authority = before_any(after(url, "://"), "/|");
    const std::string_view login =
        authority.substr(0, contains(authority, "@") ? authority.rfind('@') : 0);
    const std::string password(contains(login, ":") ? after(login, ":") : login);
    log::hide(password);
    log::hide(percent_decode(password));
    log::hide(std::string(before_any(after(url, "bearer-token="), "| ")));
  }
  for (const auto& variables : {settings.env, settings.verify.env}) {
    for (const auto& [name, value] : variables) {
      const auto is_secret = [](const std::string& word) {
        return is_one_of(word, {"TOKEN", "SECRET", "PASSWORD", "KEY", "CREDENTIALS"});
      };
      if (std::ranges::any_of(split(uppercase(name), "_"), is_secret)) {
        log::hide(value);
      }
    }
  }
}

void check_consistency(Settings& settings) {
  if (!settings.toolkit_image.empty()) {
    if (!is_one_of(settings.source, {"auto", "container"})) {
      throw usage_error(fmt::format("toolkit-image is set, but source is {}", settings.source),
                        "leave out one of them");
    }
    settings.source = "container";
  } else if (settings.source == "container") {
    throw usage_error("source is container, but toolkit-image is not set",
                      "set toolkit-image, such as nvidia/cuda:13.0.2-devel-ubuntu24.04");
  }
  BuildSettings& build = settings.build;
  if (!build.prebuilt.empty()) {
    build.system = "prebuilt";
  }
  if (build.system == "prebuilt" && build.prebuilt.empty()) {
    throw usage_error("build.system is prebuilt, but build.prebuilt is not set",
                      "name the bundle or the wheels");
  }
  if (!build.command.empty() && !is_one_of(build.system, {"auto", "command", "prebuilt"})) {
    throw usage_error(fmt::format("build.command is set, but build.system is {}", build.system),
                      "leave out one of them, or use build.before");
  }
}

}  // namespace

void enter_project(const GivenValues& given, const Environment& environment) {
  const fs::path folder = given_path("working-directory", given, environment);
  if (folder.empty()) {
    return;
  }
  if (!is_folder(folder)) {
    throw usage_error("there is no folder " + folder.string(), "check -C or working-directory");
  }
  fs::current_path(folder);
}

Settings load_settings(const GivenValues& given, const Environment& environment,
                       const fs::path& fallback_config) {
  Settings settings;
  const std::vector<Option> options = options_of(settings);
  for (const auto& option : options) {
    if (!option.default_value.empty()) {
      option.apply(scalar(option.key, option.default_value, "the default"));
    }
  }
  const fs::path config = find_config(given, environment, fallback_config);
  if (!config.empty()) {
    apply_section(read_yaml_file(config), "", options);
  }
  for (const auto& option : options) {
    for (const auto& value : values_above_file(option, given, environment)) {
      option.apply(value);
    }
  }
  settings.project = fs::current_path();
  settings.config = config;
  if (settings.store.empty()) {
    settings.store = absolute_from(settings.project, default_store(environment));
  }
  hide_secrets(settings);
  check_consistency(settings);
  return settings;
}

}  // namespace cudaci
