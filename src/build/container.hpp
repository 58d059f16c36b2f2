#pragma once

#include "plan/plan.hpp"
namespace cudaci {

/// Runs cuda-ci with `arguments` inside the settings' image, through Docker or Podman, and returns
/// its exit status. Every folder has the same path inside as outside.
int run_in_container(const Plan& plan, const Strings& arguments, const fs::path& start_folder);

}  // namespace cudaci
