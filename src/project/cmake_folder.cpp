#include "project/cmake_folder.hpp"

#include "base/os/process.hpp"

namespace cudaci {

std::string cache_value(const fs::path& folder, const std::string& name) {
  return std::string(
      before_any(after(after(text_of(folder / "CMakeCache.txt"), "\n" + name + ":"), "="), "\n"));
}

std::string configuration_of(const fs::path& folder) {
  const Strings known = split(cache_value(folder, "CMAKE_CONFIGURATION_TYPES"), ";");
  if (known.empty() || !contains(cache_value(folder, "CMAKE_GENERATOR"), "Multi-Config")) {
    return {};
  }
  std::string asked = cache_value(folder, "CMAKE_BUILD_TYPE");
  if (has(known, asked)) {
    return asked;
  }
  return has(known, "Release") ? "Release" : known[0];
}

Json list_ctest_tests(const fs::path& folder, const Strings& arguments,
                      const Environment& environment) {
  if (!is_file(folder / "CTestTestfile.cmake")) {
    return Json::object();
  }
  Strings command{"ctest", "--show-only=json-v1"};
  if (const std::string configuration = configuration_of(folder); !configuration.empty()) {
    append(command, {"-C", configuration});
  }
  append(command, arguments);
  const CapturedOutput listing = capture({command, environment, folder});
  Json tests = parse_json_object(
      std::string_view(listing.out).substr(std::min(listing.out.find('{'), listing.out.size())));
  if (!listing.status.ok() || !tests.contains("tests")) {
    throw failure(fmt::format("CTest cannot list the tests: {}", trim(listing.err)),
                  "check verify.args and the project's add_test calls");
  }
  tests.erase("backtraceGraph");
  return tests;
}

}  // namespace cudaci
