#include "cache/launcher/protocol.hpp"

#include "util/records.hpp"

namespace cudaci::launcher {

Environment without_cache(Environment environment) {
  environment.unset(k_ccache_variable);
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

void log_compile(const fs::path& log, const CompileEvent& event) {
  if (log.empty() || !is_file(log)) {
    return;
  }
  append_to_file(log,
                 pack_fields({std::to_string(static_cast<int>(event.outcome)),
                              event.is_nvcc ? "nvcc" : "", std::to_string(event.milliseconds),
                              replace_all(event.reason, "\n", " "), event.flags, event.output}) +
                     "\n");
}

std::vector<CompileEvent> read_compile_log(const fs::path& log) {
  std::vector<CompileEvent> events;
  for_each_line(read_file_if_present(log).value_or(""), [&](std::string_view line) {
    const Strings fields = unpack_fields(line).value_or(Strings());
    if (fields.size() != 6) {
      return;
    }
    events.push_back({static_cast<CompileEvent::Outcome>(parse_number(fields[0]).value_or(0)),
                      !fields[1].empty(), parse_number(fields[2]).value_or(0), fields[3], fields[4],
                      fields[5]});
  });
  return events;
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
