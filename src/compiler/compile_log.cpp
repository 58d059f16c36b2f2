#include "compiler/compile_log.hpp"

#include "base/os/files.hpp"
#include "base/text/records.hpp"

namespace cudaci {

void log_compile(const fs::path& log, const CompileEvent& event) {
  if (log.empty() || !is_file(log)) {
    return;
  }
  const std::string line = pack_fields(
      {std::to_string(static_cast<int>(event.outcome)), event.is_nvcc ? "nvcc" : "",
       std::to_string(event.milliseconds), event.reason, pack_fields(event.flags), event.output,
       event.compiler, event.source, event.failed ? "failed" : "",
       std::to_string(static_cast<std::uint64_t>(event.started.time_since_epoch().count())),
       pack_fields(event.device_code), pack_fields(event.inputs),
       pack_fields(event.outside_headers)});
  append_to_file(log, replace_all(line, "\n", " ") + "\n");
}

std::vector<CompileEvent> read_compile_log(const fs::path& log) {
  std::vector<CompileEvent> events;
  for_each_line(text_of(log), [&](std::string_view line) {
    const Strings fields = unpack_fields(line).value_or(Strings());
    if (fields.size() != 13) {
      return;
    }
    const auto number = [&](std::size_t i) { return number_or_zero(fields[i]); };
    const auto list = [&](std::size_t i) { return unpack_fields(fields[i]).value_or(Strings()); };
    events.push_back(
        {static_cast<CompileEvent::Outcome>(number(0)), !fields[1].empty(), number(2), fields[3],
         list(4), fields[5], fields[6], fields[7], !fields[8].empty(),
         fs::file_time_type(fs::file_time_type::duration(static_cast<std::int64_t>(number(9)))),
         list(10), list(11), list(12)});
  });
  return events;
}

}  // namespace cudaci
