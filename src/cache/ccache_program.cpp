#include "cache/ccache_program.hpp"

#include <fmt/format.h>

#include <chrono>

#include "cache/launcher/protocol.hpp"
#include "packages/platform.hpp"
#include "store/installer.hpp"
#include "util/ask_once.hpp"
#include "util/fingerprint.hpp"
#include "util/log.hpp"
#include "util/unpack.hpp"
namespace cudaci {
namespace {

constexpr const char* k_pinned_version = "4.13.4";
constexpr const char* k_pinned_x86_64 =
    "33b6c83727c9ff6b11371da65cea64b981c8d59ece4029689db0f16f88863fb5";
constexpr const char* k_pinned_aarch64 =
    "7a64a94411e97bbeb6b67509415663c76534dbe407517bf6b7a3ce61f2735768";

bool is_new_enough(const fs::path& ccache, const Plan& plan, const Store& store) {
  const std::string banner =
      ask_once(ccache, "--version", plan.environment(), store.notes() / "programs");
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
        fmt::format("the ccache in {} has the SHA-256 {}, not {}", url.display(), found, sha256));
  }
  writer.make_executable("ccache");
  return writer.finish();
}

fs::path download_ccache(const Plan& plan, const Supply& supply) {
  const CacheSettings& cache = plan.settings.cache;
  const std::string machine = Platform::host().machine;
  const char* pinned = machine == "aarch64" ? k_pinned_aarch64 : k_pinned_x86_64;
  const std::string sha256 = cache.ccache_sha256.empty() ? pinned : lowercase(cache.ccache_sha256);
  if (!is_sha256(sha256)) {
    throw usage_error("cache.ccache-sha256 is not 64 hex digits");
  }
  const Store& store = supply.store();
  const std::string entry = Store::k_packages + ("ccache-" + sha256);
  store.hold(entry);
  if (store.has(entry)) {
    return store.path_of(entry) / "ccache";
  }

  const Url url = Url::parse(!cache.ccache_url.empty()
                                 ? cache.ccache_url
                                 : fmt::format("https://github.com/ccache/ccache/releases/download/"
                                               "v{0}/ccache-{0}-linux-{1}-musl-static.tar.xz",
                                               k_pinned_version, machine));
  // A runner that cannot reach it should not wait for it in every command.
  const fs::path failure_note =
      store.notes() / "ccache" / short_fingerprint({url.display(), sha256});
  std::error_code never_failed;
  const auto failed_at = fs::last_write_time(failure_note, never_failed);
  if (!never_failed && fs::file_time_type::clock::now() - failed_at < std::chrono::hours(1)) {
    throw unavailable(read_file(failure_note));
  }
  try {
    constexpr double patience = 10;
    const HttpClient http({std::min(plan.settings.http_timeout, patience), 1, plan.settings.offline,
                           find_ca_file(plan.environment())});
    return store.ensure(entry, [&](const fs::path& folder) {
      return unpack_ccache(http, url, sha256, folder);
    }) / "ccache";
  } catch (const Error& problem) {
    if (!plan.settings.offline) {
      replace_file(failure_note, log::without_secrets(problem.what()));
    }
    throw;
  }
}

}  // namespace

fs::path obtain_ccache(const Plan& plan, const Supply& supply) {
  try {
    for (const auto& found : plan.environment().find_programs("ccache")) {
      fs::path ccache = launcher::behind_stand_in(found);
      if (is_new_enough(ccache, plan, supply.store())) {
        return ccache;
      }
    }
    return download_ccache(plan, supply);
  } catch (const Error& problem) {
    log::warn(
        "compiling without a cache: there is no ccache 4.7 or later on PATH, and {}; install "
        "ccache, or set cache.ccache-url",
        problem.what());
    return {};
  }
}

}  // namespace cudaci
