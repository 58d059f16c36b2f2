#include "launcher/cached_compile.hpp"

#include "compiler_cache/lookup/compile_cache.hpp"
#include "compiler_cache/lookup/kept_objects.hpp"
#include "launcher/compile_result.hpp"
#include "launcher/deferred_calls.hpp"

namespace cudaci {
namespace {

/// One cacheable call, and the places where its object may be already.
class CachedCompile {
 public:
  CachedCompile(const CompilerCommand& command, const CompileJob& job)
      : m_command(command), m_job(job) {
    if (command.environment.has(k_ccache_variable)) {
      m_cache.emplace(job, command.environment);
    }
    if (command.environment.has(k_kept_variable)) {
      m_kept.emplace(BuildLayout{command.environment.get(k_kept_variable)});
    }
  }

  CapturedOutput run(CompileEvent& event) {
    const CompileRecord record = obtain(event);
    event.milliseconds = record.milliseconds;
    CapturedOutput output = m_job.output_of(record);
    if (output.status.ok() && !m_command.environment.has(k_cache_only_variable)) {
      m_job.deliver(record, m_object);
      if (m_kept) {
        m_kept->put(m_key, record, m_job.aliases(), m_job.call().output);
        event.key = m_key;
      }
    }
    describe_result(event, m_command, m_job.call(), output.status, m_job.dependencies_of(record));
    return output;
  }

 private:
  /// The cache is asked first, so that it knows which of its entries are in use.
  CompileRecord obtain(CompileEvent& event) {
    using enum CompileEvent::Outcome;
    if (auto cached = m_cache ? m_cache->get(m_object) : std::nullopt) {
      event.outcome = hit;
      return std::move(*cached);
    }
    auto kept = take_from_build_folder();
    event.outcome = kept ? hit : miss;
    CompileRecord record = kept ? std::move(*kept) : compile();
    event.reason = record.facts.unprovable;
    if (m_cache && record.can_be_reused() && !m_cache->put(record, m_object)) {
      event.reason = "ccache failed";
    }
    if (!event.reason.empty()) {
      event.outcome = uncacheable;
    }
    return record;
  }

  std::optional<CompileRecord> take_from_build_folder() const {
    if (!m_kept || m_command.environment.has("CCACHE_RECACHE")) {
      return std::nullopt;
    }
    return m_kept->get(m_job, m_key, m_object);
  }

  CompileRecord compile() const {
    CompileRecord record = m_job.compile(m_object);
    if (CompileJob(m_command.compiler, m_command.parse(), m_command.environment).key() != m_key) {
      record.facts.unprovable = "its options or its compiler changed while it was being compiled";
    }
    return record;
  }

  const CompilerCommand& m_command;
  const CompileJob& m_job;
  std::string m_key = m_job.key();
  TemporaryFolder m_scratch;
  fs::path m_object = m_scratch.path() / ("output" + m_job.call().output_extension);
  std::optional<CompileCache> m_cache;
  std::optional<KeptObjects> m_kept;
};

}  // namespace

std::optional<CapturedOutput> compile_or_reuse(const CompilerCommand& command,
                                               const CompileCall& call, CompileEvent& event) {
  const CompileEvent uncached{.outcome = CompileEvent::Outcome::uncacheable,
                              .is_nvcc = call.is_nvcc,
                              .reason = call.uncacheable};
  event = uncached;
  if (call.compiles_nothing) {
    return std::nullopt;
  }
  if (defer_compile(command, call)) {
    event.outcome = CompileEvent::Outcome::uncounted;
    return CapturedOutput();
  }
  if (!call.uncacheable.empty()) {
    return std::nullopt;
  }
  try {
    const CompileJob job(command.compiler, call, command.environment);
    event.flags = job.flags();
    event.reason = job.call().uncacheable;
    if (!event.reason.empty()) {
      return std::nullopt;
    }
    return CachedCompile(command, job).run(event);
  } catch (const std::exception& problem) {  // Trouble with the cache never fails a build.
    event = uncached;
    event.reason = problem.what();
    return std::nullopt;
  }
}

}  // namespace cudaci
