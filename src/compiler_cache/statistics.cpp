#include "base/os/fingerprint.hpp"
#include "base/os/log.hpp"
#include "compiler_cache/compiler_cache.hpp"

namespace cudaci {
namespace {

using Outcome = CompileEvent::Outcome;

std::string explain_cold(const Json& last, const Json& now) {
  if (last.empty()) {
    return "no earlier build of this project is in the cache";
  }
  for (const char* what : {"toolchain", "host compiler", "architectures"}) {
    if (text_member(last, what) != text_member(now, what)) {
      return fmt::format("the {} changed from {} to {}", what, text_member(last, what),
                         text_member(now, what));
    }
  }
  const Strings old_flags = texts_member(last, "flags");
  const bool same_flags = std::ranges::all_of(
      texts_member(now, "flags"), [&](const auto& flags) { return has(old_flags, flags); });
  return same_flags ? "the sources or headers changed, or the entries were evicted"
                    : "the compiler flags changed";
}

}  // namespace

CacheStatistics sum_up_compiles(const std::vector<CompileEvent>& events, const CompilerCache& cache,
                                const Toolchain& toolchain, const std::string& project) {
  CacheStatistics statistics;
  Strings flags;
  for (const auto& event : events) {
    if (event.outcome == Outcome::uncounted) {
      continue;
    }
    statistics.nvcc_compiles += event.is_nvcc ? 1 : 0;
    add_once(flags, event.flags);
    if (event.outcome == Outcome::hit) {
      ++statistics.hits;
      statistics.seconds_saved += static_cast<double>(event.milliseconds) / 1000;
    } else if (event.outcome == Outcome::miss) {
      ++statistics.misses;
    } else {
      ++statistics.uncacheable;
      ++statistics.reasons[event.reason];
    }
  }
  if (flags.empty()) {
    return statistics;
  }
  const fs::path record = cache.folder / "cuda-ci-builds" / short_fingerprint({project});
  const Json now{
      {"toolchain",
       fmt::format("CUDA {} ({})", toolchain.cuda_version.text(), toolchain.identity.substr(0, 8))},
      {"host compiler", toolchain.host_compiler ? toolchain.host_compiler->describe() : "none"},
      {"architectures", toolchain.architectures.empty()
                            ? "the project's own"
                            : join(architecture_texts(toolchain.architectures), ",")},
      {"flags", flags}};
  if (statistics.misses > statistics.hits) {
    statistics.cold_because = explain_cold(read_json_object(record), now);
  }
  try {
    replace_file(record, to_text(now));
  } catch (const Error& problem) {
    log::warn("the compiler cache is not writable: {}", problem.what());
  }
  return statistics;
}

}  // namespace cudaci
