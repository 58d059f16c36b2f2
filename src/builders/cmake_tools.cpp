#include "builders/cmake_tools.hpp"

#include "base/formats/json.hpp"
#include "builders/build_system.hpp"
#include "builders/cmake_presets.hpp"

namespace cudaci {
namespace {

Version minimum_in_lists(const fs::path& project) {
  std::string code;
  for_each_line(lowercase(text_of(project / "CMakeLists.txt")),
                [&](std::string_view line) { code.append(before_any(line, "#")) += ' '; });
  const Strings words = split(before_any(after(code, "cmake_minimum_required"), ")"), " \t\r(\"");
  return Version::of(words.size() < 2 ? "" : words[1].substr(0, words[1].find("...")));
}

Version minimum_in_presets(const fs::path& file) {
  // By the version of the format, the minor release of CMake 3 that brought it.
  constexpr std::array<std::uint64_t, 11> since{0, 19, 20, 21, 23, 24, 25, 27, 28, 30, 31};
  const Json presets = read_json_object(file);
  const std::uint64_t format = size_member(presets, "version");
  const Json& stated = member(presets, "cmakeMinimumRequired");
  return std::max(format < since.size() ? Version{3, since.at(format)} : Version{4, 3},
                  Version{size_member(stated, "major"), size_member(stated, "minor"),
                          size_member(stated, "patch")});
}

std::string generator_of(const BuildOptions& options, const Environment& environment) {
  const auto flag =
      std::ranges::find_if(options.args, [](const auto& word) { return word.starts_with("-G"); });
  if (flag != options.args.end()) {
    return *flag == "-G" && flag + 1 != options.args.end() ? flag[1] : *flag;
  }
  for (const auto& named :
       {options.generator,
        CmakePreset::read(environment.folder(), options.preset, environment).generator}) {
    if (!named.empty()) {
      return named;
    }
  }
  return environment.get("CMAKE_GENERATOR");
}

}  // namespace

ToolNeeds cmake_tools(const BuildOptions& options, const Environment& environment) {
  Version oldest = minimum_in_lists(environment.folder());
  std::string cause = "CMakeLists.txt";
  for (const char* name : {"CMakePresets.json", "CMakeUserPresets.json"}) {
    if (const Version asked =
            options.preset.empty() ? Version() : minimum_in_presets(environment.folder() / name);
        asked > oldest) {
      oldest = asked;
      cause = name;
    }
  }
  const std::string generator = generator_of(options, environment);
  return {
      .cmake = oldest,
      .cmake_cause = cause,
      .ninja = generator.empty() ? !environment.find_program("make") : contains(generator, "Ninja"),
      .make = contains(generator, "Makefiles")};
}

}  // namespace cudaci
