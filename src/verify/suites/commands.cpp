#include "verify/suites/commands.hpp"

namespace cudaci {
namespace {

std::unique_ptr<Suite> make_command_suite(const SuiteContext& context) {
  constexpr int usual_skip_code = 77;
  std::vector<TestProcess> tests;
  std::map<std::string, unsigned> uses;
  for (const auto& test : context.options.commands) {
    const unsigned use = ++uses[test.name];
    tests.push_back({.name = use == 1 ? test.name : fmt::format("{} ({})", test.name, use),
                     .command = shell_command(test.run, context.environment),
                     .folder = context.build.project / test.cwd,
                     .env = test.env,
                     .gpus = test.gpus,
                     .timeout = test.timeout,
                     .skip_code = usual_skip_code});
  }
  return std::make_unique<ProcessSuite>(context, tests,
                                        [](const TestProcess& /*test*/) { return true; });
}

}  // namespace

SuiteKind command_suite() { return {"commands", make_command_suite}; }

}  // namespace cudaci
