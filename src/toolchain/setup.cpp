#include "toolchain/setup.hpp"

#include "cache/jit_cache.hpp"
#include "toolchain/driver_stubs.hpp"
#include "toolchain/placeholders.hpp"
#include "toolchain/python_environment.hpp"
#include "toolchain/requirements.hpp"
#include "toolchain/sources.hpp"
#include "util/log.hpp"
namespace cudaci {

namespace {

bool mentions_python(const Settings& settings) {
  std::string text = settings.verify.suite + join(settings.build.command, " ");
  for (const auto& test : settings.verify.commands) {
    text += test.run;
  }
  for (const char* name : {"CMakeLists.txt", "Makefile", "meson.build"}) {
    text += read_file_if_present(settings.project / name).value_or("");
  }
  text = lowercase(text);
  return contains(text, "python") || contains(text, "pytest") || contains(text, "torch");
}

/// A native project's programs must load the libraries that they were built with, whatever some
/// Python on this machine holds.
Paths package_folders_in_play(const Plan& plan, bool has_wheels) {
  const Settings& settings = plan.settings;
  if (plan.build_system == "pip" || has_wheels) {
    return PythonEnvironment(plan.python(), plan.environment()).folders();
  }
  const bool is_native = !plan.build_system.empty() && settings.python.empty() &&
                         settings.build.import.empty() && !settings.build.jit &&
                         !mentions_python(settings);
  return is_native ? Paths() : plan.package_folders();
}

void warn_of_replaced_variables(const Variables& given, const Variables& exported) {
  for (const auto& [name, value] : given) {
    // The compilers say so themselves, and a list still holds what it held.
    if (exported.contains(name) && !contains(exported.at(name), value) &&
        !is_one_of(name, {"CUDACXX", "NVCC", "CUDAHOSTCXX", "NVCC_CCBIN"})) {
      log::warn("`env` gives {} a value, which the toolchain replaces with {}", name,
                exported.at(name));
    }
  }
}

}  // namespace

Toolchain set_up_toolchain(const Plan& plan, Supply& supply) {
  return complete_toolchain(plan, supply.store(), obtain_toolkit(plan, supply),
                            plan.stages.build && plan.build_system != "prebuilt");
}

Setup set_up_environment(const Plan& plan, const Supply& supply, Toolchain toolchain,
                         bool has_wheels) {
  const Settings& settings = plan.settings;
  Variables given;
  for (const auto& [name, value] : settings.env) {
    given[name] = fill_placeholders(value, toolchain, "env");
  }
  Setup setup{std::move(toolchain), Exports(plan.environment().with(given))};
  for (const auto& [name, value] : given) {
    setup.exports.set_given(name, value);
  }
  export_toolchain(setup.exports, setup.toolchain);
  export_python_libraries(setup.exports, setup.toolchain,
                          package_folders_in_play(plan, has_wheels));
  export_driver_stubs(setup.exports, setup.toolchain, supply.store());
  setup.parallelism =
      size_parallelism(plan.machine.resources(), settings.build, plan.environment());
  export_parallelism(setup.exports, setup.parallelism, settings.build);
  if (is_executable(setup.toolchain.nvcc())) {
    setup.cache = set_up_compiler_cache(plan, supply, setup.toolchain, setup.exports);
  }
  if (settings.build.jit) {
    export_jit_cache(setup.exports,
                     jit_cache_folder(compiler_cache_folder(settings), setup.toolchain.identity));
  }
  if (setup.toolchain.source != "system") {
    warn_of_replaced_variables(given, setup.exports.variables());
  }
  for (const auto& name : settings.unset_env) {
    setup.exports.unset(name);
  }
  return setup;
}

}  // namespace cudaci
