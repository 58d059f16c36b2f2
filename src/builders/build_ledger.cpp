#include "builders/build_ledger.hpp"

#include "base/os/file_status.hpp"

namespace cudaci {
namespace {

fs::file_time_type start_of(const Json& object) {
  const Json& ticks = member(object, "started");
  return fs::file_time_type(
      fs::file_time_type::duration(ticks.is_number_integer() ? ticks.get<std::int64_t>() : 0));
}

}  // namespace

std::string ledger_stamp(const fs::path& path) {
  const FileStatus status = FileStatus::of_entry(path).value_or(FileStatus());
  if (status.kind == FileStatus::Kind::folder) {
    return "folder";
  }
  return fmt::format("{} {}", status.size, status.modified);
}

BuildLedger BuildLedger::read(const BuildLayout& layout) {
  const Json json = read_json_object(layout.ledger());
  BuildLedger ledger{.started = start_of(json),
                     .toolchain = text_member(json, "toolchain"),
                     .request = text_member(json, "request"),
                     .other_inputs = text_member(json, "other_inputs"),
                     .is_complete = !json.empty() && !is_present(layout.journal())};
  for (const auto& path : texts_member(json, "compiled_inputs")) {
    ledger.compiled_inputs.insert(path);
  }
  std::set<fs::path> known;
  for (const auto& output : member(json, "outputs")) {
    ledger.outputs.push_back({.path = text_member(output, "path"),
                              .source = text_member(output, "source"),
                              .key = text_member(output, "key"),
                              .started = start_of(output),
                              .unit = CompiledUnit::from_json(member(output, "unit")),
                              .role = parse_name<Output::Role>(text_member(output, "role"))
                                          .value_or(Output::Role::product)});
    known.insert(ledger.outputs.back().path);
  }
  for (const fs::path path : split(text_of(layout.journal()), {"\0", 1})) {
    if (is_file(path) && known.insert(path).second) {
      ledger.outputs.push_back({.path = path, .started = fs::last_write_time(path)});
    }
  }
  for (const auto& [path, file] : member(json, "files").items()) {
    if (FileStatus::of_entry(path)) {
      const bool is_untouched = text_member(file, "stamp") == ledger_stamp(path);
      ledger.files[path] = {.stamp = ledger_stamp(path),
                            .is_ours = is_untouched && member(file, "ours") == true,
                            .is_distrusted = member(file, "distrusted") == true,
                            .maker = text_member(file, "maker")};
    }
  }
  return ledger;
}

void BuildLedger::write(const BuildLayout& layout) const {
  Json json{{"started", started.time_since_epoch().count()},
            {"toolchain", toolchain},
            {"request", request},
            {"compiled_inputs", compiled_inputs},
            {"other_inputs", other_inputs}};
  for (const auto& output : outputs) {
    json["outputs"].push_back({{"path", output.path},
                               {"source", output.source},
                               {"key", output.key},
                               {"started", output.started.time_since_epoch().count()},
                               {"unit", output.unit.to_json()},
                               {"role", name_of(output.role)}});
  }
  for (const auto& [path, file] : files) {
    json["files"][path.string()] = {{"stamp", file.stamp},
                                    {"ours", file.is_ours},
                                    {"distrusted", file.is_distrusted},
                                    {"maker", file.maker}};
  }
  replace_file(layout.ledger(), to_text(json));
}

std::set<fs::path> BuildLedger::own_files() const {
  std::set<fs::path> own;
  for (const auto& [path, file] : files) {
    if (file.is_ours) {
      own.insert(path);
    }
  }
  return own;
}

}  // namespace cudaci
