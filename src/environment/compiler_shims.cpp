#include "environment/compiler_shims.hpp"

#include "base/os/fingerprint.hpp"
#include "compiler_cache/upkeep/remote_storage.hpp"
#include "launcher/protocol/protocol.hpp"
#include "model/named_projects.hpp"
#include "store/launcher_image.hpp"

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
      listing.push_back(
          {.path = place, .size = original.size, .crc = original.crc, .executable = true});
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
                           Exports& exports) {
  exports.set(k_ccache_variable, request.cache.ccache);
  exports.set(k_cache_variable, request.cache.folder);
  exports.set(k_cache_size_variable, ccache_size(request.cache_options.size));
  if (!request.cache_options.remote.empty()) {
    exports.set(k_remote_file_variable, write_remote_file(request, store));
  }
}

/// The shims for one toolchain, and the variables that lead to them.
class CompilerShims {
 public:
  CompilerShims(const EnvironmentRequest& request, const Store& store, const Setup& setup)
      : m_request(request), m_store(store), m_toolchain(setup.toolchain) {
    if (request.cache.is_on()) {
      m_shims["bin/ccache"] = request.cache.ccache;
    }
    if (is_nvcc_bare()) {
      m_shims["bin/nvcc"] = m_toolchain.nvcc();
    }
    add_host_compilers(setup.exports);
    add_usual_names(setup.exports.environment());
    m_folder = publish_shims(store, m_shims);
  }

  fs::path launcher() const { return m_folder / k_launcher_name; }

  void lead_compilers_here(Exports& exports) const {
    exports.set(k_project_variable, m_request.source_root);
    exports.set(k_toolkit_variable, m_toolchain.root);
    exports.set(k_memos_variable, m_store.memos() / "compilers");
    exports.prepend("PATH", m_folder / "bin");
    for (const auto& [name, place] : m_host_compilers) {
      exports.set(name, m_folder / place);
    }
    // CC and CXX lead to the cache, and Kokkos refuses a launcher. Scripts may still name these.
    for (const char* name : {"CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"}) {
      exports.set(name, exports.inherited().get(name));
    }
    for (const auto& name : variables_for(&NamedProject::compiler_launcher)) {
      exports.set(name, launcher());
    }
    for (const auto& project : named_projects()) {
      for (const auto& [name, value] : project.with_launcher) {
        exports.set(name, value);
      }
    }
    if (is_nvcc_bare()) {
      exports.set("PYTORCH_NVCC", shell_join({launcher(), m_toolchain.nvcc()}));
    }
  }

  /// A Makefile may say `g++`, and CMake links CUDA targets with nvcc's host compiler.
  void lead_other_names_here(Exports& exports) const {
    exports.prepend("PATH", m_folder / "build-bin");
    if (m_toolchain.host_compiler) {
      exports.set("CUDAHOSTCXX", m_folder / cuda_host_place());
    }
  }

 private:
  /// A root in the store has the launcher as its bin/nvcc. One that is used in place does not.
  bool is_nvcc_bare() const { return behind_shim(m_toolchain.nvcc()) == m_toolchain.nvcc(); }

  std::string cuda_host_place() const {
    return "cuda-host/" + m_toolchain.host_compiler->path.filename().string();
  }

  void add_host_compilers(const Exports& exports) {
    const Variables chosen = exports.variables();
    for (const char* name : {"CC", "CXX"}) {
      const std::string own = exports.inherited().get(name);
      if (own.empty() && chosen.contains(name)) {
        m_host_compilers[name] = "host/" + fs::path(chosen.at(name)).filename().string();
        m_shims[m_host_compilers[name]] = chosen.at(name);
      } else if (!own.empty() && own.find_first_of("/ ") == std::string::npos) {
        // The user's variable stays as it is, and PATH leads its name to us.
        if (const fs::path compiler = find_real_compiler(own, exports.inherited());
            !compiler.empty()) {
          m_shims.try_emplace("bin/" + own, compiler);
        }
      }
    }
    if (m_toolchain.host_compiler) {
      m_shims[cuda_host_place()] = m_toolchain.host_compiler->path;
    }
  }

  void add_usual_names(const Environment& environment) {
    for (const std::string name : {"cc", "c++", "gcc", "g++", "clang", "clang++"}) {
      if (const fs::path compiler = find_real_compiler(name, environment); !compiler.empty()) {
        m_shims["build-bin/" + name] = compiler;
      }
    }
  }

  const EnvironmentRequest& m_request;
  const Store& m_store;
  const Toolchain& m_toolchain;
  Shims m_shims;
  /// By variable, the place of its shim.
  Variables m_host_compilers;
  fs::path m_folder;
};

}  // namespace

Exports export_compiler_shims(const EnvironmentRequest& request, const Store& store, Setup& setup) {
  const CompilerShims shims(request, store, setup);
  setup.launcher = shims.launcher();
  Exports& exports = setup.exports;
  // Another cache in front of nvcc could be stale. Any other launcher is the user's business.
  if (const std::string own = exports.inherited().get("CMAKE_CUDA_COMPILER_LAUNCHER");
      own.empty() || contains(own, "ccache")) {
    exports.set("CMAKE_CUDA_COMPILER_LAUNCHER", shims.launcher());
  }
  // A ccache that a project starts by its full path must do no more than start the compiler.
  exports.set("CCACHE_DISABLE", "1");
  if (request.cache.is_on()) {
    export_cache_settings(request, store, exports);
    shims.lead_compilers_here(exports);
  }
  Exports for_builds = exports;
  shims.lead_compilers_here(for_builds);
  shims.lead_other_names_here(for_builds);
  return for_builds;
}

}  // namespace cudaci
