#include "builders/diagnostics.hpp"

#include "builders/build_runner.hpp"
#include "builders/cmake_presets.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("each tool's errors are placed") {
  const auto read = [](const char* line) { return parse_diagnostic(line).value_or(Annotation()); };
  CHECK(read("/p/a (1).cu(12): error: no: way") == Annotation{true, "/p/a (1).cu", 12, "no: way"});
  CHECK(read("  k.cu(3): warning #177-D: unused") == Annotation{false, "k.cu", 3, "unused"});
  CHECK(read("src/a.cpp:7:10: fatal error: x.h: No such file") ==
        Annotation{true, "src/a.cpp", 7, "x.h: No such file"});
  CHECK(read("CMake Error at sub/CMakeLists.txt:4 (find_library):").line == 4);
  CHECK(!parse_diagnostic("collect2: error: ld returned 1 exit status"));
}

TEST_CASE("a command that only changes its own shell is told from one that does something") {
  for (const char* line : {"A=1", "A=1 B='x y'", "export A=1", "cd src", "A=$(a | b; c)",
                           "A=\"$(pwd)/x\"", "set -u"}) {
    CHECK_MESSAGE(only_changes_its_shell(line), line);
  }
  for (const char* line : {"A=1 make", "export A=1; make", "cd src && make", "A=1\nmake",
                           "make A=1", "export -p >file", ""}) {
    CHECK_MESSAGE(!only_changes_its_shell(line), line);
  }
}

TEST_CASE("a preset inherits across files, and its macros are its own") {
  const TemporaryFolder project;
  write_file(
      project.path() / "base.json",
      R"({"configurePresets": [{"name": "a", "hidden": true, "binaryDir": "out/${presetName}-$env{X}", "environment": {"X": "$penv{Y}1"}},
                                                                    {"name": "b", "hidden": true, "binaryDir": "no", "generator": "Ninja"}]})");
  write_file(
      project.path() / "CMakePresets.json",
      R"({"include": ["base.json"], "configurePresets": [{"name": "ci", "inherits": ["a", "b"]}]})");
  const CmakePreset preset =
      CmakePreset::read(project.path(), "ci", Environment(Variables{{"Y", "y"}}));
  CHECK(preset.binary_folder == project.path() / "out/ci-y1");
  CHECK(preset.generator == "Ninja");
  CHECK(contains(refusal([&] { CmakePreset::read(project.path(), "a", {}); }),
                 "no configure preset 'a'"));
}

}  // namespace cudaci
