#include "config/values.hpp"

#include "config/kernel_specs.hpp"
#include "config/option.hpp"
#include "config/option_table.hpp"
#include "unit/support.hpp"

namespace cudaci {

const Environment k_no_variables;

TEST_CASE("arguments split as people mean them") {
  CHECK(read_arguments(typed("-DA=1,-DB=2")) == Strings{"-DA=1", "-DB=2"});
  CHECK(read_arguments(typed("-DA=1,2 '-DB=x y'\n-DC=-Wl,-z")) ==
        Strings{"-DA=1,2", "-DB=x y", "-DC=-Wl,-z"});
  CHECK(read_arguments(yaml("['-DA=x y,-z']")) == Strings{"-DA=x y,-z"});
  CHECK(contains(refusal([] { read_arguments(typed("'open")); }), "--flag: a quote"));
}

TEST_CASE("variables come as a map, as lines or with commas") {
  const Variables expected{{"A", "1,2"}, {"B", "x=y"}};
  for (const char* text : {"A=1,2,B=x=y", "A=1,2\nB=x=y", "A: 1,2\nB: x=y",
                           R"({"A": "1,2", "B": "x=y"})", "['A=1,2', B=x=y]"}) {
    CHECK(read_variables(typed(text)) == expected);
  }
  CHECK(!contains(refusal([] { read_variables(typed("hunter2")); }), "hunter2"));
}

TEST_CASE("a command that looks like YAML stays a command") {
  for (const char* command : {"[ -f x ]", "echo a: b", "[[ a == a ]]", "{ true; }", "[ a = a ]"}) {
    Settings settings;
    for (const auto& option :
         options_of(settings, {{"auto"}, {"auto"}, {"ctest"}}, k_no_variables)) {
      if (is_one_of(option.key, {"verify.tests", "build.before"})) {
        option.apply(typed(command));
      }
    }
    CHECK(settings.verify.commands.at(0).run == command);
    CHECK(settings.build.before == Strings{command});
  }
}

TEST_CASE("every option has a name of its own, help, and a default that it accepts") {
  Settings settings;
  std::set<std::string> variables;
  for (const auto& option : options_of(settings, {{"auto"}, {"auto"}, {"ctest"}}, k_no_variables)) {
    CHECK(variables.insert(option.variable()).second);
    CHECK(option.help.ends_with('.'));
    if (!option.default_value.empty()) {
      CHECK_NOTHROW(option.apply(typed(option.default_value)));
    }
  }
  CHECK(variables.contains("CUDA_CI_BUILD_PRESET"));
  CHECK(variables.contains("CUDA_CI_GPU"));
}

TEST_CASE("a map of sizes gives every combination, and a list gives its items") {
  const auto labels = [](const std::string& sizes) {
    Strings found;
    const auto specs =
        read_kernel_specs(yaml("{kernel: k, file: k.cu, grid: [ceil_div(m, 2), n], block: 1, args: "
                               "{y: 'out f32[m, n]'}, reference: r.py:f, sizes: " +
                               sizes + "}"));
    for (const auto& launch : specs.at(0).cases) {
      found.push_back(launch.label() + ">" + std::to_string(launch.grid[0]));
    }
    return join(found, " ");
  };
  CHECK(labels("{m: [1, 3], n: [2, m * 5]}") == "m=1,n=2>1 m=1,n=5>1 m=3,n=2>2 m=3,n=15>2");
  CHECK(labels("[{m: 1, n: 2}, {m: 5, n: 6}]") == "m=1,n=2>1 m=5,n=6>3");
  CHECK(contains(refusal([&] { labels("{m: 0, n: 1}"); }), "test.yml:1"));
}

}  // namespace cudaci
