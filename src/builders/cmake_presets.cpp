#include "builders/cmake_presets.hpp"

#include "base/formats/json.hpp"
#include "base/os/files.hpp"
#include "base/text/suggest.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_longest_chain = 100;
constexpr std::size_t k_most_macros = 10'000;

/// Adds a step to a chain of presets, files or variables that lead to each other.
void follow(Strings& chain, const std::string& next, std::string_view relation) {
  if (has(chain, next)) {
    throw usage_error(fmt::format("in the CMake presets, {} {} itself: {} > {}", next, relation,
                                  join(chain, " > "), next),
                      "break the cycle");
  }
  if (chain.size() >= k_longest_chain) {
    throw usage_error(fmt::format("in the CMake presets, {} {} a chain of more than {} others",
                                  chain[0], relation, k_longest_chain),
                      "shorten it");
  }
  chain.push_back(next);
}

class PresetFiles {
 public:
  PresetFiles(fs::path project, const Environment& environment)
      : m_project(std::move(project)), m_environment(environment) {
    for (const char* name : {"CMakePresets.json", "CMakeUserPresets.json"}) {
      load(m_project / name);
    }
  }

  Strings visible_names() const {
    Strings names;
    for (const auto& [name, preset] : m_presets) {
      if (member(preset, "hidden") != true) {
        names.push_back(name);
      }
    }
    return names;
  }

  /// A preset with its parents' fields; an earlier parent wins over a later one.
  const Json& flattened(const std::string& name, Strings heirs = {}) {
    if (m_flattened.contains(name)) {
      return m_flattened.at(name);
    }
    follow(heirs, name, "inherits from");
    const Json own = m_presets.contains(name) ? m_presets.at(name) : Json::object();
    Json merged = Json::object();
    const Strings parents = texts_member(own, "inherits");
    for (auto parent = parents.rbegin(); parent != parents.rend(); ++parent) {
      merged.merge_patch(flattened(*parent, heirs));
    }
    merged.merge_patch(own);
    return m_flattened[name] = std::move(merged);
  }

  std::string expand(std::string_view text, const Json& preset, const Strings& variables = {}) {
    std::string result;
    for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
      const std::size_t dollar = text.rfind('$', open);
      const std::size_t close = text.find('}', open);
      if (dollar == std::string_view::npos || close == std::string_view::npos) {
        break;
      }
      result.append(text.substr(0, dollar))
          .append(macro(text.substr(dollar + 1, open - dollar - 1),
                        std::string(text.substr(open + 1, close - open - 1)), preset, variables));
      text.remove_prefix(close + 1);
    }
    return result.append(text);
  }

 private:
  std::string macro(std::string_view kind, const std::string& name, const Json& preset,
                    Strings variables) {
    if (++m_macros > k_most_macros) {
      throw usage_error(
          fmt::format("the CMake presets expand to more than {} macros", k_most_macros),
          "use fewer $env{} in each other");
    }
    if (const Json& own = member(member(preset, "environment"), name);
        kind == "env" && own.is_string()) {
      follow(variables, name, "refers to");
      return expand(own.get<std::string>(), preset, variables);
    }
    if (!kind.empty()) {
      return m_environment.get(name);
    }
    return Environment({{"sourceDir", m_project},
                        {"sourceParentDir", m_project.parent_path()},
                        {"sourceDirName", m_project.filename()},
                        {"presetName", text_member(preset, "name")},
                        {"generator", text_member(preset, "generator")},
                        {"hostSystemName", "Linux"},
                        {"fileDir", text_member(preset, "fileDir")},
                        {"dollar", "$"},
                        {"pathListSep", ":"}})
        .get(name);
  }

  void load(const fs::path& path, Strings includers = {}) {
    if (!is_file(path) || has(m_loaded, real_path(path))) {
      return;
    }
    m_loaded.push_back(real_path(path));
    follow(includers, path.string(), "includes");
    const std::string text = read_file(path);
    if (is_nested_too_deep(text)) {
      throw usage_error(
          fmt::format("{} is nested more than {} levels deep", path.string(), k_deepest_json),
          "flatten it");
    }
    const Json file = Json::parse(text, nullptr, false, true);
    if (!file.is_object()) {
      throw usage_error(path.string() + " is not valid JSON", "`cmake --list-presets` shows where");
    }
    const Json here{{"fileDir", path.parent_path()}};
    for (const auto& included : texts_member(file, "include")) {
      load(path.parent_path() / expand(included, here), includers);
    }
    for (Json preset : member(file, "configurePresets")) {
      if (!preset.is_object()) {
        continue;
      }
      preset.update(here);
      m_presets[text_member(preset, "name")] = preset;
    }
  }

  fs::path m_project;
  const Environment& m_environment;
  Paths m_loaded;
  std::map<std::string, Json> m_presets;
  std::map<std::string, Json> m_flattened;
  std::size_t m_macros = 0;
};

}  // namespace

CmakePreset CmakePreset::read(const fs::path& project, const std::string& name,
                              const Environment& environment) {
  if (name.empty()) {
    return {};
  }
  PresetFiles files(project, environment);
  const Strings names = files.visible_names();
  if (!has(names, name)) {
    throw usage_error(
        fmt::format("{} has no configure preset '{}'", project.string(), name),
        names.empty() ? "add it to CMakePresets.json, or drop build.preset" : suggest(name, names));
  }
  const Json preset = files.flattened(name);
  const Json& variables = member(preset, "cacheVariables");
  const std::string folder = files.expand(text_member(preset, "binaryDir"), preset);
  const std::string compiler = text_member(variables, "CMAKE_CUDA_COMPILER") +
                               text_member(member(variables, "CMAKE_CUDA_COMPILER"), "value");
  return {folder.empty() ? fs::path() : absolute_from(project, folder),
          text_member(preset, "generator"),
          files.expand(
              compiler.empty() ? text_member(member(preset, "environment"), "CUDACXX") : compiler,
              preset)};
}

}  // namespace cudaci
