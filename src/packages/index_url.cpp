#include "base/os/files.hpp"
#include "build_info.hpp"
#include "packages/index.hpp"

namespace cudaci {
namespace {

/// pip's config files, from the weakest to the strongest.
Paths pip_config_files(const Environment& environment) {
  const std::string named = environment.get("PIP_CONFIG_FILE");
  if (named == "/dev/null") {
    return {};
  }
  Paths files;
  for (const auto& folder :
       split(environment.has("XDG_CONFIG_DIRS") ? environment.get("XDG_CONFIG_DIRS") : "/etc/xdg",
             ":")) {
    files.push_back(fs::path(folder) / "pip/pip.conf");
  }
  files.emplace_back("/etc/pip.conf");
  if (!is_file(environment.path("PIP_CONFIG_FILE"))) {
    const fs::path home = environment.get("HOME");
    files.push_back(home / ".pip/pip.conf");
    files.push_back((environment.has("XDG_CONFIG_HOME")
                         ? fs::path(environment.get("XDG_CONFIG_HOME"))
                         : home / ".config") /
                    "pip/pip.conf");
  }
  if (environment.has("VIRTUAL_ENV")) {
    files.push_back(fs::path(environment.get("VIRTUAL_ENV")) / "pip.conf");
  }
  files.emplace_back(named);
  return files;
}

}  // namespace

std::string default_index_url(const Environment& environment) {
  for (const char* name : {"PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"}) {
    const std::string value = environment.get(name);
    // uv allows NAME=URL.
    const bool is_named = contains(before_any(value, ":/"), "=");
    if (!value.empty()) {
      return is_named ? std::string(after(value, "=")) : value;
    }
  }
  Variables by_section;
  for (const auto& file : pip_config_files(environment)) {
    std::string section;
    for (const auto& line : split(text_of(environment.folder() / file), "\n")) {
      const std::string_view key = before_any(line, "=:");
      if (line.starts_with('[')) {
        section = line;
      } else if (key.size() < line.size() &&
                 is_one_of(lowercase(trim(key)), {"index-url", "index_url"})) {
        by_section[section] = trim(std::string_view(line).substr(key.size() + 1));
      }
    }
  }
  for (const char* section : {"[install]", "[global]"}) {
    if (!by_section[section].empty()) {
      return by_section[section];
    }
  }
  return std::string(k_default_index_url);
}

}  // namespace cudaci
