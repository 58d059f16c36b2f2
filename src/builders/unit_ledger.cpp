#include "builders/unit_ledger.hpp"

#include "base/os/fingerprint.hpp"
#include "builders/build_runner.hpp"
#include "compiler/fat_binary.hpp"
#include "compiler/protocol.hpp"

namespace cudaci {
namespace {

using UnitState = CompiledUnit::State;

std::string size_and_time(const fs::path& path) {
  std::error_code gone;
  return fmt::format("{} {}", fs::file_size(path, gone),
                     fs::last_write_time(path, gone).time_since_epoch().count());
}

bool is_written_since(const fs::path& path, fs::file_time_type moment) {
  std::error_code gone;
  return fs::last_write_time(path, gone) >= moment;
}

}  // namespace

UnitLedger::UnitLedger(const fs::path& build_folder, fs::path project, const Toolchain& toolchain)
    : m_file(build_folder / ".cuda-ci-units.json"),
      m_project(std::move(project)),
      m_toolchain(toolchain) {
  const Json ledger = read_json_object(m_file);
  m_is_complete = member(ledger, "complete") == true;
  const Strings paths = texts_member(ledger, "paths");
  const Strings contents = texts_member(ledger, "contents");
  const bool has_same_toolchain = text_member(ledger, "toolchain") == toolchain.identity;
  for (const auto& unit : member(ledger, "units")) {
    Entry entry{CompiledUnit::from_json(unit),
                text_member(unit, "output"),
                {},
                member(unit, "doubtful") == true};
    bool is_unchanged = has_same_toolchain;
    for (const auto& number : split(text_member(unit, "inputs"), " ")) {
      const std::size_t i = parse_number(number).value_or(paths.size());
      is_unchanged = is_unchanged && i < std::min(paths.size(), contents.size()) &&
                     contents_of(paths[i]) == contents[i];
      if (is_unchanged) {
        entry.inputs.push_back(paths[i]);
      }
    }
    if (!is_unchanged) {
      entry.unit.state = UnitState::outdated;
    }
    m_entries.push_back(std::move(entry));
  }
  for (const auto& [path, stamp] : member(ledger, "written").items()) {
    if (stamp == size_and_time(path)) {
      m_written[path] = size_and_time(path);
    }
  }
}

const std::string& UnitLedger::contents_of(const std::string& path) {
  const auto [known, is_new] = m_contents.try_emplace(path);
  if (is_new && is_file(path)) {
    known->second = fingerprint(text_of(path));
  }
  return known->second;
}

const std::string& UnitLedger::version_of(const fs::path& nvcc, const Environment& environment) {
  const auto [known, is_new] = m_nvcc_versions.try_emplace(nvcc);
  if (is_new && is_executable(nvcc)) {
    known->second = before_any(after(capture({{nvcc, "--version"}, environment}).out, ", V"), "\n");
  }
  return known->second;
}

void UnitLedger::begin_build() {
  for (auto& entry : m_entries) {
    if (entry.is_doubtful) {
      entry.unit.state = UnitState::outdated;
    }
    if (entry.unit.state == UnitState::outdated &&
        std::ranges::find_first_of(entry.unit.device_code,
                                   device_code_fingerprints(entry.output)) !=
            entry.unit.device_code.end()) {
      make_look_old(entry.output);
    }
  }
  m_is_complete = false;
  save();
}

UnitLedger::Entry UnitLedger::entry_of(const CompileEvent& compile,
                                       const Environment& environment) {
  Entry entry{{source_name(compile.source, m_project), compile.compiler, compile.device_code},
              compile.output,
              compile.inputs};
  const fs::path ours = behind_shim(m_toolchain.nvcc());
  if (compile.is_nvcc && compile.compiler != ours.native() &&
      version_of(compile.compiler, environment) != version_of(ours, environment)) {
    entry.unit.state = UnitState::other_nvcc;
    entry.unit.compiler = fmt::format("nvcc {} at {}", version_of(compile.compiler, environment),
                                      replace_all(compile.compiler, k_real_suffix, ""));
  }
  add_once(entry.inputs, compile.source);
  entry.is_doubtful = std::ranges::any_of(
      entry.inputs, [&](const auto& path) { return is_written_since(path, compile.started); });
  return entry;
}

void UnitLedger::end_build(const std::vector<CompileEvent>& compiles,
                           const std::optional<Paths>& binaries, fs::file_time_type started,
                           const Environment& environment) {
  // The build may have generated a header anew.
  for (const auto& [path, earlier] : std::exchange(m_contents, {})) {
    for (auto& entry : contents_of(path) == earlier ? std::span<Entry>() : m_entries) {
      entry.unit.state = has(entry.inputs, path) ? UnitState::outdated : entry.unit.state;
    }
  }
  if (binaries) {
    forget_what_is_not_in(*binaries);
  }
  for (const auto& compile : compiles) {
    if (compile.device_code.empty()) {
      continue;
    }
    Entry& entry = m_entries.emplace_back(entry_of(compile, environment));
    // What the build made and removed again cannot outdate anything.
    std::erase_if(entry.inputs, [&](const auto& path) { return contents_of(path).empty(); });
    m_written[entry.output] = size_and_time(entry.output);
  }
  for (const auto& binary : binaries.value_or(Paths())) {
    if (is_written_since(binary, started)) {
      m_written[binary] = size_and_time(binary);
    }
  }
  std::erase_if(m_written, [](const auto& file) {
    return !is_file(file.first) || file.second != size_and_time(file.first);
  });
  m_is_complete = true;
  save();
}

void UnitLedger::forget_what_is_not_in(const Paths& binaries) {
  std::set<fs::path> files(binaries.begin(), binaries.end());
  for (const auto& entry : m_entries) {
    files.insert(entry.output);
  }
  std::set<std::string> present;
  for (const auto& file : m_entries.empty() ? std::set<fs::path>() : files) {
    std::ranges::copy(device_code_fingerprints(file), std::inserter(present, present.end()));
  }
  // Of equal compiles, the last is enough.
  std::set<Strings> seen;
  std::ranges::reverse(m_entries);
  std::erase_if(m_entries, [&](const Entry& entry) {
    return std::ranges::none_of(entry.unit.device_code,
                                [&](const auto& code) { return present.contains(code); }) ||
           !seen.insert({entry.unit.source, entry.output, join(entry.unit.device_code, " ")})
                .second;
  });
  std::ranges::reverse(m_entries);
}

void UnitLedger::save() const {
  // Units share most of their headers, so they name them by number.
  std::map<std::string, std::size_t> numbers;
  Json ledger{{"complete", m_is_complete}, {"toolchain", m_toolchain.identity}};
  for (const auto& entry : m_entries) {
    std::string inputs;
    for (const auto& path : entry.inputs) {
      const auto [number, is_new] = numbers.try_emplace(path, numbers.size());
      if (is_new) {
        ledger["paths"].push_back(path);
        ledger["contents"].push_back(m_contents.at(path));
      }
      inputs += std::to_string(number->second) + " ";
    }
    Json unit = entry.unit.to_json();
    unit.update({{"output", entry.output}, {"inputs", inputs}, {"doubtful", entry.is_doubtful}});
    ledger["units"].push_back(unit);
  }
  for (const auto& [path, stamp] : m_written) {
    ledger["written"][path.string()] = stamp;
  }
  replace_file(m_file, to_text(ledger));
}

Provenance UnitLedger::provenance() const {
  Provenance provenance;
  for (const auto& entry : m_entries) {
    provenance.units.push_back(entry.unit);
  }
  for (const auto& [path, stamp] : m_written) {
    provenance.written.insert(path);
  }
  return provenance;
}

}  // namespace cudaci
