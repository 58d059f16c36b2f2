#include "toolchain/setup.hpp"

#include "cache/jit_cache.hpp"
#include "toolchain/requirements.hpp"
#include "toolchain/sources.hpp"
namespace cudaci {

Toolchain set_up_toolchain(const Plan& plan, Supply& supply) {
  return complete_toolchain(plan, supply.store(), obtain_toolkit(plan, supply),
                            plan.stages.build && plan.build_system != "prebuilt");
}

Setup set_up_environment(const Plan& plan, const Supply& supply, Toolchain toolchain) {
  const Settings& settings = plan.settings;
  Setup setup{std::move(toolchain), Exports(plan.environment())};
  for (const auto& [name, value] : settings.env) {
    setup.exports.set(name, value);
  }
  export_toolchain(setup.exports, setup.toolchain);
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
  return setup;
}

}  // namespace cudaci
