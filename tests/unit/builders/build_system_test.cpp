#include "builders/build_system.hpp"

#include "builders/cmake_presets.hpp"
#include "unit/fakes.hpp"

namespace cudaci {
namespace {

/// The commands that a build system starts for 3 jobs, with the project's path as ".".
Strings commands_of(const std::string& system, const std::string& file,
                    const BuildOptions& options) {
  const TemporaryFolder project;
  write_file(project.path() / file, "");
  const BuildRequest request{.options = options,
                             .project = project.path(),
                             .source_root = project.path(),
                             .folder = project.path() / "out"};
  const Toolchain toolchain{.architectures_or_default = {{{80}}}};
  const FakeProcesses processes;
  Annotations annotations;
  Products products;
  find_build_system(system)->build({request, toolchain, {}, processes, annotations, 3}, products);
  return split(replace_all(join(processes.lines, "\n"), project.path().native(), "."), "\n");
}

}  // namespace

TEST_CASE("the build system is the one that builds the kernels") {
  const auto detected = [](const Variables& files) {
    const TemporaryFolder project;
    for (const auto& [name, text] : files) {
      write_file(project.path() / name, text);
    }
    const BuildSystem* system = detect_build_system(project.path()).first;
    return system != nullptr ? system->name : "";
  };
  CHECK(detected({{"CMakeLists.txt", ""},
                  {"Makefile", ""},
                  {"pyproject.toml", "[project]\n[build-system]\n"}}) == "cmake");
  CHECK(detected({{"CMakeLists.txt", ""},
                  {"pyproject.toml",
                   "[build-system]\nbuild-backend = 'scikit_build_core.build'"}}) == "pip");
  CHECK(detected({{"CMakeLists.txt", ""}, {"setup.py", ""}}) == "pip");
  CHECK(detected({{"setup.py", ""}, {"WORKSPACE", ""}, {".bazelrc", ""}}) == "bazel");
  CHECK(detected({{"Makefile", ""}, {"meson.build", ""}}) == "meson");
  CHECK(detected({{"Makefile", ""}, {"pyproject.toml", "[project]"}}) == "make");
  CHECK(detected({{"pyproject.toml", "[project]"}}) == "pip");
  CHECK(detected({{"pyproject.toml", "[tool.ruff]"}}).empty());
}

TEST_CASE("Make and Meson get the jobs, arguments and targets") {
  const BuildOptions options{.args = {"-DA=<cuda-ci.arch>"}, .targets = {"lib"}};
  CHECK(commands_of("make", "Makefile", options) == Strings{"make -j3 -DA=80 lib"});
  CHECK(commands_of("meson", "meson.build", options) ==
        Strings{"meson setup ./out -DA=80", "meson compile -C ./out -j 3 lib"});
}

TEST_CASE("CMake is configured with the user's arguments last, and then builds") {
  const Strings commands =
      commands_of("cmake", "CMakeLists.txt", {.args = {"-DA=1"}, .targets = {"lib"}});
  REQUIRE(commands.size() == 2);
  CHECK(commands[0].starts_with("cmake -S . -B ./out"));
  CHECK(commands[0].ends_with(" -DA=1"));
  CHECK(commands[1] == "cmake --build ./out --parallel 3 --target lib");
}

TEST_CASE("presets without end are refused") {
  const auto refused = [](const std::string& presets) {
    const TemporaryFolder project;
    write_file(project.path() / "CMakePresets.json", R"({"configurePresets": [)" + presets + "]}");
    return refusal([&] { CmakePreset::read(project.path(), "p0", {}); });
  };
  Strings chain;
  for (int i = 0; i < 5000; ++i) {
    chain.push_back(fmt::format(R"({{"name": "p{0}", "inherits": ["p{1}", "p{1}"]}})", i, i + 1));
  }
  CHECK(contains(refused(join(chain, ",")), "more than 100"));
  CHECK(contains(refused(std::string(200'000, '[') + std::string(200'000, ']')), "64 levels deep"));
  CHECK(contains(
      refused(R"({"name": "p0", "binaryDir": "$env{A}", "environment": {"A": "$env{A}$env{A}"}})"),
      "A refers to itself"));
}

}  // namespace cudaci
