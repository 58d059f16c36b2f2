#pragma once

#include "builders/rebuild.hpp"

/// `verify` alone runs no build tool, so it goes by the facts of the last build's compiles.
namespace cudaci {

/// Takes them as they stand now, since a build may remove or rewrite what it has compiled.
void record_final_facts(const BuildRunner& runner, const Compiles& compiles);

/// Throws if they no longer hold.
void refuse_edited_build(const BuildLayout& layout, const Environment& build_environment);

}  // namespace cudaci
