#include "base/os/fingerprint.hpp"
#include "compiler/protocol.hpp"
#include "environment/setup.hpp"

namespace cudaci {
namespace {

/// By the shim's place in a store entry, the program that it runs.
using Shims = std::map<std::string, fs::path>;

fs::path publish_shims(const Store& store, const Shims& shims) {
  Strings identity{launcher_id()};
  for (const auto& [place, program] : shims) {
    append(identity, {place, program});
  }
  const std::string entry = Store::k_launchers + short_fingerprint(identity);
  store.hold(entry);
  return store.ensure(entry, [&](const fs::path& folder) {
    const TreeEntry original = write_launcher(folder, k_launcher_name);
    TreeListing listing{original};
    for (const auto& [place, program] : shims) {
      make_folders((folder / place).parent_path());
      link_or_copy(folder / k_launcher_name, folder / place);
      make_symlink(program, folder / (place + k_real_suffix));
      listing.push_back({place, original.size, original.crc, true});
      listing.push_back({.path = place + k_real_suffix, .link_target = program});
    }
    return listing;
  });
}

/// The address may hold a password, so it travels in a private file and not in a variable.
fs::path write_remote_file(const EnvironmentRequest& request, const Store& store) {
  const Environment& environment = request.inherited;
  const fs::path folder =
      environment.has("RUNNER_TEMP") ? fs::path(environment.get("RUNNER_TEMP")) : store.memos();
  const fs::path path =
      folder / ("cuda-ci-remote-" + short_fingerprint({request.inherited.folder()}));
  replace_file(path, remote_storage(request.cache_options, request.cache.ccache, environment),
               0600);
  return path;
}

void export_cache_settings(const EnvironmentRequest& request, const Store& store,
                           const Toolchain& toolchain, const CompilerCache& cache,
                           Exports& exports) {
  exports.set(k_ccache_variable, cache.ccache);
  exports.set(k_cache_variable, cache.folder);
  exports.set(k_cache_size_variable, ccache_size(request.cache_options.size));
  exports.set(k_project_variable, request.source_root);
  exports.set(k_toolkit_variable, toolchain.root);
  exports.set(k_memos_variable, store.memos() / "compilers");
  if (!request.cache_options.remote.empty()) {
    exports.set(k_remote_file_variable, write_remote_file(request, store));
  }
}

}  // namespace

fs::path export_compiler_shims(const EnvironmentRequest& request, const Store& store,
                               const Toolchain& toolchain, Exports& exports) {
  const CompilerCache& cache = request.cache;
  // A root in the store has the launcher as its bin/nvcc. One that is used in place does not.
  const bool nvcc_is_bare = behind_shim(toolchain.nvcc()) == toolchain.nvcc();
  const Variables chosen = exports.variables();
  Shims shims;
  Variables compilers;
  if (cache.is_on()) {
    shims["bin/ccache"] = cache.ccache;
    if (nvcc_is_bare) {
      shims["bin/nvcc"] = toolchain.nvcc();
    }
    for (const char* name : {"CC", "CXX"}) {
      const std::string own = exports.inherited().get(name);
      if (own.empty() && chosen.contains(name)) {
        shims[compilers[name] = "host/" + fs::path(chosen.at(name)).filename().string()] =
            chosen.at(name);
      } else if (!own.empty() && own.find_first_of("/ ") == std::string::npos) {
        // The user's variable stays as it is, and PATH leads its name to us.
        if (const fs::path compiler = find_real_compiler(own, exports.inherited());
            !compiler.empty()) {
          shims.try_emplace("bin/" + own, compiler);
        }
      }
    }
  }
  const fs::path folder = publish_shims(store, shims);
  fs::path program = folder / k_launcher_name;
  // Another cache in front of nvcc could be stale. Any other launcher is the user's business.
  if (const std::string own = exports.inherited().get("CMAKE_CUDA_COMPILER_LAUNCHER");
      own.empty() || contains(own, "ccache")) {
    exports.set("CMAKE_CUDA_COMPILER_LAUNCHER", program);
  }
  // A ccache that a project starts by its full path must do no more than start the compiler.
  exports.set("CCACHE_DISABLE", "1");
  if (!cache.is_on()) {
    return program;
  }

  export_cache_settings(request, store, toolchain, cache, exports);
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
  return program;
}

}  // namespace cudaci
