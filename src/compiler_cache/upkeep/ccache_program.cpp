#include "compiler_cache/upkeep/ccache_program.hpp"

#include <chrono>

#include "base/archive/unpack.hpp"
#include "base/net/download.hpp"
#include "base/os/log.hpp"
#include "base/os/memo.hpp"
#include "compiler_cache/upkeep/compiler_cache.hpp"
#include "launcher/protocol/protocol.hpp"

namespace cudaci {
namespace {

constexpr const char* k_pinned_version = "4.13.4";
constexpr const char* k_pinned_x86_64 =
    "33b6c83727c9ff6b11371da65cea64b981c8d59ece4029689db0f16f88863fb5";
constexpr const char* k_pinned_aarch64 =
    "7a64a94411e97bbeb6b67509415663c76534dbe407517bf6b7a3ce61f2735768";

bool is_new_enough(const fs::path& ccache, const Environment& environment, const Store& store) {
  const std::string banner = ask_once(ccache, "--version", environment, store.memos() / "programs");
  return Version::of(before_any(after(banner, "ccache version "), " \n")) >= Version{4, 7};
}

TreeListing unpack_ccache(const HttpClient& http, const Url& url, const std::string& sha256,
                          const fs::path& folder) {
  TreeWriter writer(folder, unpacked_size_limit(0));
  unpack_download(http, {.url = url}, [&](ByteSource& source) {
    TarReader reader(source);
    for (TarEntry member; reader.next_member(member);) {
      if (member.kind == TarEntry::Kind::file && fs::path(member.name).filename() == "ccache") {
        return unpack_tar_file(reader, member, writer, "ccache");
      }
    }
    throw DamagedData("it holds no program named ccache");
  });
  if (const std::string found = sha256_of_file(folder / "ccache"); found != sha256) {
    throw unavailable(
        fmt::format("the ccache in {} has the SHA-256 {}, not {}", url.display(), found, sha256))
        .because(Cause::wrong_hash);
  }
  writer.make_executable("ccache");
  return writer.finish();
}

fs::path download_static_ccache(const CacheOptions& cache, const Store& store,
                                const HttpClient& http, const fs::path& project) {
  const std::string machine = host_platform().machine;
  const char* pinned = machine == "aarch64" ? k_pinned_aarch64 : k_pinned_x86_64;
  const std::string sha256 = cache.ccache_sha256.empty() ? pinned : lowercase(cache.ccache_sha256);
  if (!is_sha256(sha256)) {
    throw usage_error("cache.ccache-sha256 is not 64 hex digits");
  }

  const std::string entry = Store::k_packages + ("ccache-" + sha256);
  store.hold(entry);
  if (store.has(entry)) {
    return store.path_of(entry) / "ccache";
  }

  const Url url = Url::parse(!cache.ccache_url.empty()
                                 ? cache.ccache_url
                                 : fmt::format("https://github.com/ccache/ccache/releases/download/"
                                               "v{0}/ccache-{0}-linux-{1}-musl-static.tar.xz",
                                               k_pinned_version, machine),
                             project);
  return store.ensure(entry, [&](const fs::path& folder) {
    return unpack_ccache(http, url, sha256, folder);
  }) / "ccache";
}

/// A runner that cannot reach it should not wait for it long, nor in every command.
fs::path download_ccache(const CcacheRequest& request, const Store& store) {
  const CacheOptions& cache = request.cache;
  const Memo failure(store.memos() / "ccache",
                     {cache.ccache_url, cache.ccache_sha256, request.conda_url});
  std::error_code never_failed;
  const auto failed_at = fs::last_write_time(failure.file(), never_failed);
  const bool has_just_failed =
      !never_failed && fs::file_time_type::clock::now() - failed_at < std::chrono::hours(1);
  constexpr double patience = 10;
  HttpOptions options = request.http;
  options.timeout = std::min(options.timeout, patience);
  options.retries = 1;
  options.offline = options.offline || has_just_failed;
  try {
    const HttpClient http(options);
    const fs::path supplied =
        cache.ccache_url.empty() && cache.ccache_sha256.empty() ? request.supply(http) : fs::path();
    return supplied.empty()
               ? download_static_ccache(cache, store, http, request.environment.folder())
               : supplied;
  } catch (const Error& problem) {
    if (has_just_failed) {
      throw unavailable(join(failure.read(), ""));
    }
    if (!options.offline) {
      failure.write({request.secrets.mask(problem.what())});
    }
    throw;
  }
}

}  // namespace

fs::path obtain_ccache(const CcacheRequest& request, const Store& store) {
  try {
    for (const auto& found : request.environment.find_programs("ccache")) {
      fs::path ccache = behind_shim(found);
      if (is_new_enough(ccache, request.environment, store)) {
        return ccache;
      }
    }
    return download_ccache(request, store);
  } catch (const Error& problem) {
    log::warn(
        "compiling without a cache: there is no ccache 4.7 or later on PATH, and {}; install "
        "ccache, or set conda-url or cache.ccache-url",
        problem.what());
    return {};
  }
}

}  // namespace cudaci
