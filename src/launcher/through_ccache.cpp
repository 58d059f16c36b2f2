#include "launcher/through_ccache.hpp"

#include "base/text/records.hpp"
#include "compiler/depfile.hpp"
#include "launcher/compile_job.hpp"

namespace cudaci::launcher {
namespace {

// Files in the scratch folder.
constexpr const char* k_invocation = "invocation";
constexpr const char* k_compiled = "compiled";
constexpr const char* k_object = "object.o";
constexpr const char* k_depfile = "object.d";
constexpr const char* k_source = "source.c";
/// Is listed in place of the toolkit's and the system's headers, which ccache would take longer to
/// hash than all else in a hit. Without this file, only an entry that lists them can match.
constexpr const char* k_installed = "installed.h";

void prepare_scratch(const fs::path& scratch, const Invocation& invocation, const CompileJob& job) {
  for (const auto& alias : job.aliases().all()) {
    make_symlink(alias.folder, scratch / alias.name);
  }
  make_symlink(fs::absolute(job.call().sources[0]), scratch / k_source);
  make_symlink(k_source, scratch / k_installed);
  make_symlink(own_executable(), scratch / "compiler");
  write_file(
      scratch / k_invocation,
      pack_fields({fs::current_path(), invocation.compiler, pack_fields(invocation.arguments),
                   pack_fields(invocation.environment.entries()), job.key()}),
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
            "-DKEY=" + job.key(), "-c", k_source, "-o", k_object, "-MD", "-MF", k_depfile},
           environment,
           scratch});
}

std::optional<CapturedOutput> serve(const Invocation& invocation, const CompileJob& job,
                                    CompileEvent& event) {
  const TemporaryFolder folder;
  const fs::path& scratch = folder.path();
  prepare_scratch(scratch, invocation, job);
  for (const bool recompile : {false, false, true}) {
    run_ccache(scratch, invocation, job, recompile);
    const bool compiled = is_file(scratch / k_compiled);
    const fs::path object = scratch / (compiled ? k_compiled : k_object);
    const auto record = CompileRecord::take_from(object);
    if (!record) {
      break;
    }
    if (!compiled && !still_hold(record->facts, job.aliases(), job.memos())) {
      // The object may be right for another machine or toolkit. From here on ccache sees every
      // header, so that it can keep one for each.
      remove_tree(scratch / k_installed);
      continue;
    }
    using enum CompileEvent::Outcome;
    const auto cacheable_outcome = compiled ? miss : hit;
    event.outcome = record->facts.unprovable.empty() ? cacheable_outcome : uncacheable;
    event.reason = record->facts.unprovable;
    event.milliseconds = record->milliseconds;
    CapturedOutput output = job.deliver(*record, object);
    describe_result(event, invocation, job.call(), output.status,
                    split(job.aliases().expand_text(record->dependencies), "\n"));
    return output;
  }
  event.reason = "ccache failed";
  return std::nullopt;
}

}  // namespace

std::optional<CapturedOutput> compile_through_ccache(const Invocation& invocation,
                                                     const CompileCall& call, CompileEvent& event) {
  const CompileEvent uncached{.outcome = CompileEvent::Outcome::uncacheable,
                              .is_nvcc = call.is_nvcc,
                              .reason = call.uncacheable};
  event = uncached;
  if (call.compiles_nothing) {
    return std::nullopt;
  }
  if (defer_compile(invocation, call)) {
    event.outcome = CompileEvent::Outcome::uncounted;
    return CapturedOutput();
  }
  if (!call.uncacheable.empty()) {
    return std::nullopt;
  }
  try {
    const CompileJob job(invocation.compiler, call, invocation.environment);
    event.flags = job.flags();
    event.reason = job.call().uncacheable;
    return event.reason.empty() ? serve(invocation, job, event) : std::nullopt;
  } catch (const std::exception& problem) {  // Trouble with the cache never fails a build.
    event = uncached;
    event.reason = problem.what();
    return std::nullopt;
  }
}

int compile_for_ccache(const fs::path& scratch) {
  const Strings fields = unpack_fields(read_file(scratch / k_invocation)).value_or(Strings());
  // ccache tries again after a failure, but the first result stands.
  if (fields.size() != 5 || is_file(scratch / k_compiled)) {
    return 1;
  }
  const Invocation invocation{
      fields[1], unpack_fields(fields[2]).value_or(Strings()),
      Environment::of_entries(unpack_fields(fields[3]).value_or(Strings()))};
  fs::current_path(fields[0]);

  const CompileJob job(invocation.compiler, invocation.parse(), invocation.environment);
  const fs::path object = scratch / ("output" + job.call().output_extension);
  CompileRecord record = job.compile(object);
  if (job.key() != fields[4] ||
      CompileJob(invocation.compiler, invocation.parse(), invocation.environment).key() !=
          fields[4]) {
    record.facts.unprovable = "its options or its compiler changed while it was being compiled";
  }
  record.append_to(object);
  move_file(object, scratch / k_compiled);
  if (record.exit_code != 0 || !record.facts.unprovable.empty()) {
    return 1;
  }
  link_or_copy(scratch / k_compiled, scratch / k_object);
  Strings listed = record.facts.read;
  if (is_link(scratch / k_installed)) {
    std::erase_if(listed, PathAliases::is_installed);
    listed.emplace_back(k_installed);
  } else {
    for (std::size_t i = 0; i < record.facts.relocatable.size(); i += 2) {
      listed.push_back(record.facts.relocatable[i]);
    }
  }
  write_file(scratch / k_depfile, format_depfile({k_object}, listed, false));
  return 0;
}

}  // namespace cudaci::launcher
