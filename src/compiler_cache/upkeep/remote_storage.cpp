#include "compiler_cache/upkeep/remote_storage.hpp"

#include "base/os/log.hpp"
#include "base/os/process.hpp"
#include "compiler_cache/upkeep/compiler_cache.hpp"
#include "launcher/protocol/protocol.hpp"

namespace cudaci {
namespace {

/// Why ccache refuses this storage; empty if it does not. It would then refuse every compile.
std::string refusal_of(const std::string& storage, const fs::path& ccache,
                       const Environment& environment) {
  const TemporaryFolder scratch;
  write_file(scratch.path() / "a.c", "");
  constexpr double patience = 20;
  const CapturedOutput output = capture(
      {.arguments = {ccache, "/bin/true", "-c", "a.c"},
       .environment = ccache_environment(environment.with({{k_cache_variable, scratch.path()},
                                                           {k_cache_size_variable, "1M"}}))
                          .with({{"CCACHE_REMOTE_STORAGE", storage + "|read-only=true"}}),
       .folder = scratch.path(),
       .timeout = patience});
  return std::string(before_any(after(output.err, "error: "), "\n"));
}

}  // namespace

Strings remote_entries(std::string_view text) {
  Strings entries;
  for (const auto& word : split(text, " \t\n|")) {
    if (entries.empty() || contains(before_any(word, "="), ":")) {
      entries.push_back(word);
    } else {
      entries.back() += "|" + word;
    }
  }
  return entries;
}

std::string remote_storage(const CacheOptions& cache, const fs::path& ccache,
                           const Environment& environment) {
  const bool is_pull_request = environment.get("GITHUB_EVENT_NAME").starts_with("pull_request");
  const bool read_only = cache.remote_read_only == Switch::on ||
                         (cache.remote_read_only == Switch::automatic && is_pull_request);
  Strings usable;
  for (const auto& entry : remote_entries(cache.remote)) {
    const std::string refusal = refusal_of(entry, ccache, environment);
    if (refusal.empty()) {
      usable.push_back(read_only ? entry + "|read-only=true" : entry);
    } else if (contains(refusal, "unknown remote storage")) {
      log::warn(
          "cache.remote: {0}: addresses are left out, since they need ccache 4.13 or later, and "
          "the "
          "helper ccache-storage-{0} on PATH; the local cache is still used",
          before_any(entry, ":"));
    } else {
      // Its message would repeat the address.
      log::warn(
          "cache.remote: address {} is left out, since ccache cannot read it; write it as "
          "redis://host or http://host/path",
          usable.size() + 1);
    }
  }
  return join(usable, " ");
}

}  // namespace cudaci
