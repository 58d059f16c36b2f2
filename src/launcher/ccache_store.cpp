#include "launcher/ccache_store.hpp"

#include <algorithm>

#include "base/os/memo.hpp"
#include "base/text/records.hpp"
#include "compiler/depfile.hpp"
#include "compiler/protocol.hpp"

namespace cudaci::launcher {
namespace {

// Files in the scratch folder.
constexpr const char* k_compiler = "compiler";
constexpr const char* k_source = "source.c";
constexpr const char* k_object = "object.o";
constexpr const char* k_depfile = "object.d";
constexpr const char* k_entry = "entry";
constexpr const char* k_entry_depfile = "entry.d";
/// Is listed in place of the installed headers. Without this file, only an entry that lists them
/// can match.
constexpr const char* k_installed = "installed.h";

/// ccache gives up on remote storage long before this.
constexpr double k_ccache_timeout_seconds = 60;
constexpr auto k_pause_after_hang = std::chrono::minutes(10);
constexpr std::size_t k_length_digits = 16;

/// Holds an alias's folder, so that each checkout has an entry of its own for an object with its
/// path.
std::string place_file(const std::string& alias) { return "place-of-" + alias + ".h"; }

/// ccache's reader of dependency files takes some characters amiss, and "::" hangs that of 4.7.
bool is_safe_for_ccache(std::string_view path) {
  return std::ranges::all_of(
      path, [](char c) { return is_identifier_char(c) || contains("/.-+", {&c, 1}); });
}

/// A record travels at the end of its object, with its length last.
void append_record(const CompileRecord& record, const fs::path& object) {
  const std::string packed = record.pack();
  const std::string length = std::to_string(packed.size());
  append_to_file(object, packed + std::string(k_length_digits - length.size(), '0') + length);
}

/// Reads the record off the end of a file, which is then the object alone.
std::optional<CompileRecord> take_record(const fs::path& object) {
  if (!is_file(object)) {
    return std::nullopt;
  }
  std::optional<CompileRecord> record;
  std::size_t object_size = 0;
  {
    const MappedFile file(object);
    const std::size_t end = file.bytes().size() - std::min(file.bytes().size(), k_length_digits);
    const auto length = parse_number(file.bytes().substr(end));
    if (!length || *length > end) {
      return std::nullopt;
    }
    object_size = end - *length;
    record = CompileRecord::unpack(file.bytes().substr(object_size, *length));
  }
  fs::resize_file(object, object_size);
  return record;
}

}  // namespace

CcacheStore::CcacheStore(const CompileJob& job, const Environment& environment)
    : m_job(job),
      m_environment(environment),
      m_lookup(environment.has("CCACHE_RECACHE") ? Lookup::overwrite : Lookup::by_project_headers),
      m_hang_mark(Memo(job.memos(), {"hang", environment.get(k_ccache_variable),
                                     environment.get(k_cache_variable)})
                      .file()) {
  const fs::path& scratch = m_scratch.path();
  for (const auto& alias : job.aliases().all()) {
    make_symlink(alias.folder, scratch / alias.name);
    if (alias.is_projects_own()) {
      write_file(scratch / place_file(alias.name), to_hex(alias.folder.native()));
    }
  }
  make_symlink(fs::absolute(job.call().sources[0]), scratch / k_source);
  make_symlink(k_source, scratch / k_installed);
  make_symlink(own_executable(), scratch / k_compiler);
}

bool CcacheStore::run_ccache() {
  std::error_code no_mark;
  const auto hung_at = fs::last_write_time(m_hang_mark, no_mark);
  if (!no_mark && fs::file_time_type::clock::now() - hung_at < k_pause_after_hang) {
    return false;
  }
  const fs::path& scratch = m_scratch.path();
  Environment environment = ccache_environment(m_environment).with({{k_scratch_variable, scratch}});
  if (m_lookup == Lookup::overwrite) {
    environment.set("CCACHE_RECACHE", "1");
  }
  remove_tree(scratch / k_object);
  const CapturedOutput output =
      capture({.arguments = {m_environment.get(k_ccache_variable), scratch / k_compiler,
                             "-DKEY=" + m_job.key(), "-c", k_source, "-o", k_object, "-MD", "-MF",
                             k_depfile},
               .environment = environment,
               .folder = scratch,
               .timeout = k_ccache_timeout_seconds,
               .may_leave_daemons = true});
  if (output.status.timed_out && is_writable(m_job.memos())) {
    write_file(m_hang_mark, "hung");
  }
  return output.status.ok();
}

std::optional<CompileRecord> CcacheStore::get(const fs::path& object) {
  while (m_lookup != Lookup::overwrite && run_ccache()) {
    const fs::path found = m_scratch.path() / k_object;
    if (auto record = take_record(found); record && m_job.is_current(*record)) {
      move_file(found, object);
      return record;
    }
    remove_tree(m_scratch.path() / k_installed);
    m_lookup = m_lookup == Lookup::by_project_headers ? Lookup::by_all_headers : Lookup::overwrite;
  }
  return std::nullopt;
}

/// A file that is left out only costs hits, since the launcher checks every one itself.
Strings CcacheStore::files_to_list(const IncludeFacts& facts) const {
  Strings listed = facts.read;
  if (is_link(m_scratch.path() / k_installed)) {
    std::erase_if(listed, PathAliases::is_installed);
    listed.emplace_back(k_installed);
  } else {
    for (std::size_t i = 0; i < facts.relocatable.size(); i += 2) {
      listed.push_back(facts.relocatable[i]);
    }
    listed.emplace_back(k_source);
  }
  for (std::size_t i = 0; i < facts.places.size(); i += 2) {
    listed.push_back(place_file(facts.places[i]));
  }
  std::erase_if(listed, std::not_fn(is_safe_for_ccache));
  return listed;
}

bool CcacheStore::put(const CompileRecord& record, const fs::path& object) {
  const fs::path& scratch = m_scratch.path();
  fs::copy_file(object, scratch / k_entry);
  append_record(record, scratch / k_entry);
  write_file(scratch / k_entry_depfile,
             format_depfile({k_object}, files_to_list(record.facts), false));
  return run_ccache();
}

int hand_entry_to_ccache(const fs::path& scratch) {
  if (!is_file(scratch / k_entry)) {
    return 1;
  }
  move_file(scratch / k_entry, scratch / k_object);
  move_file(scratch / k_entry_depfile, scratch / k_depfile);
  return 0;
}

}  // namespace cudaci::launcher
