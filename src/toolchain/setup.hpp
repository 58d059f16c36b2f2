#pragma once

#include "cache/compiler_cache.hpp"
namespace cudaci {

/// What the set-up stage gives the later ones.
struct Setup {
  Toolchain toolchain;
  Exports exports;
  CompilerCache cache;
  Parallelism parallelism;
};

/// Installs or adopts the toolkit that the settings name, and checks it.
Toolchain set_up_toolchain(const Plan& plan, Supply& supply);
/// Works out the environment in which a toolchain is used. `has_wheels` is for a build from
/// elsewhere.
Setup set_up_environment(const Plan& plan, const Supply& supply, Toolchain toolchain,
                         bool has_wheels);

}  // namespace cudaci
