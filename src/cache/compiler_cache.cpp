#include "cache/compiler_cache.hpp"

#include "cache/ccache_program.hpp"
#include "cache/jit_cache.hpp"
#include "cache/launcher/compiler_identity.hpp"
#include "cache/launcher/through_ccache.hpp"
#include "cache/launcher_image.hpp"
#include "util/fingerprint.hpp"
#include "util/log.hpp"
#include "util/process.hpp"
namespace cudaci {
namespace {

using namespace launcher;

/// By the stand-in's place in a store entry, the program that it stands in for.
using StandIns = std::map<std::string, fs::path>;

fs::path publish_stand_ins(const Store& store, const StandIns& stand_ins) {
  Strings identity{launcher_id()};
  for (const auto& [place, program] : stand_ins) {
    append(identity, {place, program});
  }
  const std::string entry = Store::k_launchers + short_fingerprint(identity);
  store.hold(entry);
  return store.ensure(entry, [&](const fs::path& folder) {
    const TreeEntry original = write_launcher(folder, k_program_name);
    TreeListing listing{original};
    for (const auto& [place, program] : stand_ins) {
      make_folders((folder / place).parent_path());
      link_or_copy(folder / k_program_name, folder / place);
      make_symlink(program, folder / (place + k_real_suffix));
      listing.push_back({place, original.size, original.crc, true});
      listing.push_back({.path = place + k_real_suffix, .link_target = program});
    }
    return listing;
  });
}

/// In ccache's syntax, with |read-only on each address if that is wanted.
std::string remote_storage(const CacheSettings& cache, const Environment& environment) {
  const bool is_pull_request = environment.get("GITHUB_EVENT_NAME").starts_with("pull_request");
  const bool read_only =
      cache.remote_read_only == "true" || (cache.remote_read_only == "auto" && is_pull_request);
  Strings words = split(cache.remote, " \n");
  for (auto& word : words) {
    if (read_only && starts_with_any(word, {"http", "redis", "file:"})) {
      word += "|read-only=true";
    }
  }
  return join(words, " ");
}

/// The address may hold a password, so it travels in a private file and not in a variable.
fs::path write_remote_file(const Plan& plan, const Store& store) {
  const Environment& environment = plan.environment();
  const fs::path folder =
      environment.has("RUNNER_TEMP") ? fs::path(environment.get("RUNNER_TEMP")) : store.notes();
  const fs::path path = folder / ("cuda-ci-remote-" + short_fingerprint({plan.settings.project}));
  replace_file(path, remote_storage(plan.settings.cache, environment), 0600);
  return path;
}

/// ccache 4.7 has no suffix for bytes, and reads a bare number as gigabytes.
std::string ccache_size(std::uint64_t bytes) {
  return std::to_string(std::max<std::uint64_t>(bytes / k_kib, 1)) + "Ki";
}

void export_cache_settings(const Plan& plan, const Store& store, const Toolchain& toolchain,
                           const CompilerCache& cache, Exports& exports) {
  exports.set(k_ccache_variable, cache.ccache);
  exports.set(k_cache_variable, cache.folder);
  exports.set(k_cache_size_variable, ccache_size(plan.settings.cache.size));
  exports.set(k_project_variable, plan.source_root);
  exports.set(k_toolkit_variable, toolchain.root);
  exports.set(k_notes_variable, store.notes() / "compilers");
  if (!plan.settings.cache.remote.empty()) {
    exports.set(k_remote_file_variable, write_remote_file(plan, store));
  }
}

}  // namespace

CompilerCache set_up_compiler_cache(const Plan& plan, const Supply& supply,
                                    const Toolchain& toolchain, Exports& exports) {
  CompilerCache cache{compiler_cache_folder(plan.settings),
                      plan.settings.cache.enabled ? obtain_ccache(plan, supply) : fs::path()};
  // A root in the store has the launcher as its bin/nvcc. One that is used in place does not.
  const bool nvcc_is_bare = behind_stand_in(toolchain.nvcc()) == toolchain.nvcc();
  const Variables chosen = exports.variables();
  StandIns stand_ins;
  Variables compilers;
  if (cache.is_on()) {
    stand_ins["bin/ccache"] = cache.ccache;
    if (nvcc_is_bare) {
      stand_ins["bin/nvcc"] = toolchain.nvcc();
    }
    for (const char* name : {"CC", "CXX"}) {
      const std::string own = exports.inherited().get(name);
      if (own.empty() && chosen.contains(name)) {
        stand_ins[compilers[name] = "host/" + fs::path(chosen.at(name)).filename().string()] =
            chosen.at(name);
      } else if (!own.empty() && own.find_first_of("/ ") == std::string::npos) {
        // The user's variable stays as it is, and PATH leads its name to us.
        if (const fs::path compiler = find_real_compiler(own, exports.inherited());
            !compiler.empty()) {
          stand_ins.try_emplace("bin/" + own, compiler);
        }
      }
    }
  }
  const fs::path folder = publish_stand_ins(supply.store(), stand_ins);
  const fs::path program = folder / k_program_name;
  // Another cache in front of nvcc could be stale. Any other launcher is the user's business.
  if (const std::string own = exports.inherited().get("CMAKE_CUDA_COMPILER_LAUNCHER");
      own.empty() || contains(own, "ccache")) {
    exports.set("CMAKE_CUDA_COMPILER_LAUNCHER", program);
  }
  // A ccache that a project starts by its full path must do no more than start the compiler.
  exports.set("CCACHE_DISABLE", "1");
  if (!cache.is_on()) {
    return cache;
  }

  export_cache_settings(plan, supply.store(), toolchain, cache, exports);
  exports.prepend("PATH", folder / "bin");
  for (const auto& [name, place] : compilers) {
    exports.set(name, folder / place);
  }
  // CC and CXX lead to the cache, and Kokkos refuses a launcher. Scripts may still name these.
  for (const char* name : {"CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"}) {
    exports.set(name, exports.inherited().get(name));
  }
  exports.set("NVTE_CCACHE_BIN", program);
  exports.set("NVTE_USE_CCACHE", "1");
  exports.set("TORCH_NO_COMPILER_WRAPPER", "1");
  if (nvcc_is_bare) {
    exports.set("PYTORCH_NVCC", shell_join({program, toolchain.nvcc()}));
  }
  return cache;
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
