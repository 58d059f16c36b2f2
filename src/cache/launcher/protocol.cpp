#include "cache/launcher/protocol.hpp"

namespace cudaci::launcher {

Environment without_cache(Environment environment) {
  environment.unset(k_ccache_variable);
  environment.unset(k_log_variable);
  environment.set("CCACHE_DISABLE", "1");
  return environment;
}

Environment with_driver_stubs(Environment environment) {
  if (environment.has(k_driver_stubs_variable)) {
    Strings folders = split(environment.get("LD_LIBRARY_PATH"), ":");
    add_once(folders, environment.get(k_driver_stubs_variable));
    environment.set("LD_LIBRARY_PATH", join(folders, ":"));
  }
  return environment;
}

fs::path behind_stand_in(const fs::path& path) {
  fs::path real = path.string() + k_real_suffix;
  if (!is_present(real)) {
    return is_link(path) && is_present(real_path(path).string() + k_real_suffix)
               ? behind_stand_in(real_path(path))
               : path;
  }
  // nvcc looks for its parts beside the path that it was started by, so that path is kept.
  const bool in_toolkit = is_present(path.parent_path() / "nvcc.profile");
  return in_toolkit || !is_link(real) ? real : behind_stand_in(fs::read_symlink(real));
}

}  // namespace cudaci::launcher
