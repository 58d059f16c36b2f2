#include "compiler_cache/upkeep/compiler_cache.hpp"

#include "base/os/log.hpp"
#include "base/os/process.hpp"
#include "base/text/units.hpp"
#include "compiler_cache/upkeep/jit_cache.hpp"
#include "launcher/protocol/protocol.hpp"

namespace cudaci {

/// ccache 4.7 has no suffix for bytes, and reads a bare number as gigabytes.
std::string ccache_size(std::uint64_t bytes) {
  return std::to_string(std::max<std::uint64_t>(bytes / k_kib, 1)) + "Ki";
}

void trim_compiler_cache(const CompilerCache& cache, std::uint64_t size_limit,
                         std::uint64_t unused_seconds, const Environment& environment) {
  const std::uint64_t room = size_limit - trim_jit_caches(cache.folder, size_limit);
  if (!cache.is_on() || !is_folder(cache.folder)) {
    return;
  }
  Strings command{cache.ccache};
  if (unused_seconds > 0) {
    append(command, {"--evict-older-than", std::to_string(unused_seconds) + "s"});
  }
  command.emplace_back("--cleanup");
  const CapturedOutput output =
      capture({command,
               ccache_environment(environment.with({{k_cache_variable, cache.folder},
                                                    {k_cache_size_variable, ccache_size(room)}}))});
  if (!output.status.ok()) {
    log::warn("the compiler cache could not be trimmed: {}", trim(output.err));
  }
}

}  // namespace cudaci
