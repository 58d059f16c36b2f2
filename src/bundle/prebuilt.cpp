#include "bundle/prebuilt.hpp"

#include "base/archive/unpack.hpp"
#include "base/text/percent_encoding.hpp"
#include "base/text/units.hpp"
#include "bundle/bundle_reader.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/sources/python_toolkit.hpp"
#include "toolchain/sources/pytorch.hpp"

namespace cudaci {
namespace {

std::string file_name(const Url& url) { return fs::path(percent_decode(url.display())).filename(); }

/// The hash that an address gives as #sha256=…, if any.
std::string hash_in(std::string_view address) { return lowercase(after(address, "#sha256=")); }

std::vector<DownloadRequest> listed_wheels(const Url& url, const HttpClient& http) {
  std::vector<DownloadRequest> wheels;
  if (url.is_local()) {
    for (const auto& path : list_tree(url.local_path())) {
      if (path.extension() == ".whl") {
        wheels.push_back({Url::from_path(path)});
      }
    }
  } else {
    const HttpResponse page = http.get({.url = url});
    page.require_ok();
    for (const auto& entry : parse_index_page(page.body)) {
      wheels.push_back({.url = page.url.resolve(entry.link), .sha256 = entry.sha256});
    }
  }
  if (wheels.empty()) {
    throw usage_error("there are no wheels at " + url.display(),
                      "check build.prebuilt; a bundle is named by its file");
  }
  return wheels;
}

Bundle fetch_bundle(const DownloadRequest& request, const HttpClient& http,
                    const fs::path& folder) {
  try {
    const std::uint64_t size = request.url.is_local() ? fs::file_size(request.url.local_path())
                                                      : http.size_of(request.url).value_or(k_gib);
    Download download(http, request);
    Bundle bundle = unpack_bundle(download, folder, unpacked_size_limit(size));
    download.skip_to_end();
    return bundle;
  } catch (const DamagedData& problem) {
    throw unavailable(
        fmt::format("the bundle {} is refused: {}", request.url.display(), problem.what()),
        "build it again, or fetch it again");
  }
}

}  // namespace

Prebuilt fetch_prebuilt(const std::string& address, const fs::path& project, const HttpClient& http,
                        const fs::path& build_folder) {
  const DownloadRequest named{
      .url = Url::parse(std::string_view(address).substr(0, address.find("#sha256=")), project),
      .sha256 = hash_in(address)};
  if (named.url.is_local() && !is_present(named.url.local_path())) {
    throw usage_error("there is no " + named.url.local_path().string(), "check build.prebuilt");
  }
  const fs::path folder = BuildLayout{build_folder}.prebuilt();
  if (named.url.is_local() && is_within(real_path(named.url.local_path()), folder)) {
    throw usage_error(
        fmt::format("build.prebuilt lies in {}, which is emptied for it", folder.string()),
        "move it elsewhere");
  }
  remove_tree(folder);
  const bool is_listing =
      named.url.is_local() ? is_folder(named.url.local_path()) : file_name(named.url).empty();
  if (is_listing && !named.sha256.empty()) {
    throw usage_error("build.prebuilt is a folder, which has no SHA-256",
                      "name one file, or leave out #sha256=");
  }
  Prebuilt prebuilt{
      .output = {.system = "pip", .project = project, .folder = build_folder, .is_prebuilt = true}};
  try {
    if (is_listing || file_name(named.url).ends_with(".whl")) {
      const auto wheels = is_listing ? listed_wheels(named.url, http) : std::vector{named};
      make_folders(folder);
      for (const auto& wheel : wheels) {
        save_download(http, wheel,
                      prebuilt.output.wheels.emplace_back(folder / file_name(wheel.url)));
      }
    } else {
      prebuilt.bundle = fetch_bundle(named, http, folder);
      prebuilt.output = prebuilt.bundle->output;
    }
  } catch (const Error&) {
    remove_tree(folder);
    throw;
  }
  return prebuilt;
}

Products Prebuilt::with_toolkit(const fs::path& root) const {
  Products products = output;
  bundle_format::change_strings(products.ctest_listing, [&](const std::string& text) {
    return replace_all(text, bundle_format::k_toolkit_mark, root.native());
  });
  return products;
}

Toolchain install_run_time(const Bundle& bundle, const Store& store, Resolver& resolver) {
  const Resolution whole = bundle.resolution.packages.empty()
                               ? resolver.resolve({bundle.cuda_version.text(), PackageKind::any,
                                                   bundle.run_time_components})
                               : bundle.resolution;
  Resolution needed = whole;
  std::erase_if(needed.packages, [&](const Package& package) {
    return !bundle.run_time_components.contains(package.component);
  });
  Toolchain toolchain{install_toolkit(store, resolver, needed)};
  toolchain.resolution = whole;
  toolchain.architectures = toolchain.architectures_or_default = bundle.architectures;
  toolchain.torch_architectures = architectures_for_torch(bundle.architectures, {});
  return toolchain;
}

}  // namespace cudaci
