#include "store/installer.hpp"

#include <fmt/format.h>

#include "util/log.hpp"
#include "util/parallel.hpp"
#include "util/remote_zip.hpp"
#include "util/units.hpp"
#include "util/unpack.hpp"

namespace cudaci {
namespace {

/// Enough to fill the cores or the link, and few enough to bound memory.
constexpr std::size_t k_parallel_packages = 6;

std::uint64_t download_size(const Packages& packages) {
  std::uint64_t total = 0;
  for (const auto& package : packages) {
    total += package.size;
  }
  return total;
}

void check_disk_space(const Store& store, Registries& registries, const Packages& packages) {
  std::error_code unknown;
  const std::uint64_t available = fs::space(store.root(), unknown).available;
  // Exact sizes cost requests, so they are only fetched when it could be close.
  constexpr std::uint64_t usual_growth_at_most = 5;
  if (unknown || available > usual_growth_at_most * download_size(packages)) {
    return;
  }
  std::atomic<std::uint64_t> needed = 0;
  parallel_for(packages.size(), k_parallel_packages, [&](std::size_t i) {
    const Package& package = packages[i];
    const bool inspect = package.is_wheel() && download_size(packages) < available;
    const auto exact =
        inspect
            ? RemoteZip(registries.http(), registries.locate(package), package.size).unpacked_size()
            : std::nullopt;
    needed += store.has(entry_of(package)) ? 0 : exact.value_or(package.size);
  });
  if (needed > available) {
    throw unavailable(
        fmt::format("not enough disk space: the toolchain needs at least {}, and {} has {} free",
                    format_size(needed), store.root().string(), format_size(available)),
        "run `cuda-ci cache prune`, ask for fewer components, or choose another disk with --store");
  }
}

TreeListing fetch_into(const fs::path& folder, Registries& registries, const Package& package,
                       TransferProgress& progress) {
  TreeListing listing;
  const auto unpack = package.is_wheel() ? unpack_zip : unpack_tar;
  unpack_download(registries.http(),
                  {.url = registries.locate(package),
                   .size = package.size,
                   .sha256 = package.sha256,
                   .progress = &progress},
                  [&](ByteSource& source) {
                    listing = unpack(source, folder, unpacked_size_limit(package.size));
                    if (listing.empty()) {
                      throw DamagedData("it holds no files");
                    }
                  });
  return listing;
}

}  // namespace

std::string entry_of(const Package& package) {
  // The whole hash: an entry stands for exactly these bytes.
  return fmt::format("{}{}-{}-{}", Store::k_packages, package.component, package.version,
                     package.sha256);
}

Strings entries_of(const Packages& packages) {
  Strings entries;
  for (const auto& package : packages) {
    entries.push_back(entry_of(package));
  }
  return entries;
}

void unpack_download(const HttpClient& http, const DownloadRequest& request,
                     const std::function<void(ByteSource&)>& unpack) {
  Download download(http, request);
  try {
    unpack(download);
  } catch (const DamagedData& problem) {
    download.skip_to_end();
    throw unavailable(
        fmt::format("{} is refused: {}", request.url.display(), problem.what()),
        "nothing of it was installed; choose another version, and tell whoever publishes it");
  }
  download.skip_to_end();
}

void install_packages(const Store& store, Registries& registries, const Packages& packages) {
  Packages missing;
  Strings missing_files;
  for (const auto& package : packages) {
    store.hold(entry_of(package));
    if (store.has(entry_of(package))) {
      continue;
    }
    missing.push_back(package);
    missing_files.push_back(package.file_name());
  }
  if (missing.empty()) {
    return;
  }
  if (registries.http().offline() && !registries.is_local(missing.front())) {
    throw unavailable(
        fmt::format("the store {} lacks {}", store.root().string(), join(missing_files, ", ")),
        "run once without --offline");
  }
  std::ranges::stable_sort(missing, std::greater{}, &Package::size);
  check_disk_space(store, registries, missing);

  log::info("Downloading {} package{} ({})", missing.size(), missing.size() == 1 ? "" : "s",
            format_size(download_size(missing)));
  TransferProgress progress(download_size(missing));
  const double biggest = std::max(static_cast<double>(missing.front().size), 1.0);
  parallel_for(missing.size(), k_parallel_packages, [&](std::size_t i) {
    // A package unpacks on one core. With time shared by size, none is left to finish alone.
    run_with_share(static_cast<double>(missing[i].size) / biggest, [&] {
      store.ensure(entry_of(missing[i]), [&](const fs::path& folder) {
        return fetch_into(folder, registries, missing[i], progress);
      });
    });
  });
  const double rate = static_cast<double>(progress.done()) / progress.seconds();
  log::info("Downloaded, checked and unpacked {} in {} ({}/s)", format_size(progress.done()),
            format_duration(progress.seconds()), format_size(static_cast<std::uint64_t>(rate)));
}

}  // namespace cudaci
