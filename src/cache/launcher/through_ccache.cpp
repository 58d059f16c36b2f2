#include "cache/launcher/through_ccache.hpp"

#include "util/depfile.hpp"
#include "util/records.hpp"

namespace cudaci::launcher {
namespace {

// Files in the scratch folder.
constexpr const char* k_invocation = "invocation";
constexpr const char* k_compiled = "compiled";
constexpr const char* k_object = "object.o";
constexpr const char* k_depfile = "object.d";

void prepare_scratch(const fs::path& scratch, const Invocation& invocation, const CompileJob& job) {
  for (const auto& alias : job.aliases().all()) {
    make_symlink(alias.folder, scratch / alias.name);
  }
  make_symlink(fs::absolute(job.call().sources[0]), scratch / "source.c");
  make_symlink(own_executable(), scratch / "compiler");
  write_file(
      scratch / k_invocation,
      pack_fields({fs::current_path(), invocation.compiler, pack_fields(invocation.arguments),
                   pack_fields(invocation.environment.entries())}),
      0600);
}

void run_ccache(const fs::path& scratch, const Invocation& invocation, const CompileJob& job,
                bool recompile) {
  Environment environment =
      ccache_environment(invocation.environment).with({{k_scratch_variable, scratch}});
  if (recompile) {
    environment.set("CCACHE_RECACHE", "1");
  }
  remove_tree(scratch / k_object);
  capture({{invocation.environment.get(k_ccache_variable), scratch / "compiler",
            "-DKEY=" + job.key(), "-c", "source.c", "-o", k_object, "-MD", "-MF", k_depfile},
           environment,
           scratch});
}

}  // namespace

Environment ccache_environment(const Environment& environment) {
  Environment result({{"CCACHE_CONFIGPATH", "/dev/null"},
                      {"CCACHE_DIR", environment.get(k_cache_variable)},
                      {"CCACHE_MAXSIZE", environment.get(k_cache_size_variable)},
                      {"CCACHE_DEPEND", "1"},
                      {"CCACHE_NOHASHDIR", "1"},
                      // It would not store what was written just before. We check exactly instead.
                      {"CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime"},
                      {"CCACHE_COMPILERCHECK", "none"},
                      {"CCACHE_COMPILERTYPE", "other"}});
  for (const char* harmless :
       {"PATH", "HOME", "XDG_RUNTIME_DIR", "LD_LIBRARY_PATH", "CCACHE_LOGFILE", "CCACHE_READONLY",
        "CCACHE_RECACHE", "CCACHE_UMASK", "CCACHE_NAMESPACE"}) {
    if (environment.has(harmless)) {
      result.set(harmless, environment.get(harmless));
    }
  }
  if (const auto remote = read_file_if_present(environment.get(k_remote_file_variable))) {
    result.set("CCACHE_REMOTE_STORAGE", *remote);
  }
  return result;
}

std::optional<int> compile_through_ccache(const Invocation& invocation, const CompileJob& job,
                                          CompileEvent& event) {
  const TemporaryFolder folder;
  const fs::path& scratch = folder.path();
  prepare_scratch(scratch, invocation, job);
  for (const bool recompile : {false, true}) {
    run_ccache(scratch, invocation, job, recompile);
    const bool compiled = is_file(scratch / k_compiled);
    const fs::path object = scratch / (compiled ? k_compiled : k_object);
    const auto record = CompileRecord::take_from(object);
    if (!record) {
      break;
    }
    // ccache has checked the files that were read. The files that were not are left to us.
    if (!compiled && !still_hold(record->facts, job.aliases())) {
      continue;
    }
    using enum CompileEvent::Outcome;
    const auto cacheable_outcome = compiled ? miss : hit;
    event.outcome = record->facts.unprovable.empty() ? cacheable_outcome : uncacheable;
    event.reason = record->facts.unprovable;
    event.milliseconds = record->milliseconds;
    job.deliver(*record, object);
    return record->exit_code;
  }
  return std::nullopt;
}

int compile_for_ccache(const fs::path& scratch) {
  const Strings fields = unpack_fields(read_file(scratch / k_invocation)).value_or(Strings());
  // ccache tries again after a failure, but the first result stands.
  if (fields.size() != 4 || is_file(scratch / k_compiled)) {
    return 1;
  }
  Invocation invocation{fields[1], unpack_fields(fields[2]).value_or(Strings())};
  for (const auto& entry : unpack_fields(fields[3]).value_or(Strings())) {
    invocation.environment.set(std::string(before_any(entry, "=")), std::string(after(entry, "=")));
  }
  fs::current_path(fields[0]);

  const CompileJob job(
      invocation.compiler,
      parse_compile_call(invocation.is_nvcc(), invocation.arguments, invocation.environment),
      invocation.environment);
  const fs::path object = scratch / ("output" + job.call().output_extension);
  const CompileRecord record = job.compile(object, scratch / "output.d");
  record.append_to(object);
  move_file(object, scratch / k_compiled);
  if (record.exit_code != 0 || !record.facts.unprovable.empty()) {
    return 1;
  }
  link_or_copy(scratch / k_compiled, scratch / k_object);
  write_file(scratch / k_depfile, format_depfile({k_object}, record.facts.read, false));
  return 0;
}

}  // namespace cudaci::launcher
