#include "toolchain/sources/image.hpp"

#include "base/archive/unpack.hpp"
#include "base/os/log.hpp"
#include "base/os/parallel.hpp"
#include "base/text/units.hpp"
#include "launcher/protocol/protocol.hpp"
#include "toolchain/sources/adoption.hpp"
#include "toolchain/sources/layer_stack.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_parallel_layers = 4;

bool is_separate_library(std::string_view name) {
  return starts_with_any(name, {"cudnn", "nccl", "libcudnn", "libnccl"});
}

bool may_be_needed(const std::string& path, const std::string& home) {
  const std::string name = fs::path(path).filename();
  const bool in_toolkit = path.starts_with("usr/local/cuda") || path.starts_with(home);
  if (in_toolkit) {
    return !contains(path, "/compat/") && !contains(path, "/nsight") && !contains(path, "/doc/");
  }
  return path.starts_with("usr/") && !path.starts_with("usr/share/") &&
         !contains(path, "-packages/") &&
         (is_separate_library(name) || contains(path, "/include/nccl_"));
}

/// Copies files out of the image by hard links, with the links between folders resolved.
class Collector {
 public:
  Collector(const LayerStack& image, fs::path folder)
      : m_image(image), m_folder(std::move(folder)) {}

  void take(const std::string& path, const std::string& place) {
    const std::string real = m_image.resolve(path);
    if (const ImageFile* file = m_image.file(real)) {
      take_file(*file, place);
    } else if (m_open_folders.insert(real).second) {
      for (const auto& name : m_image.names_in(real)) {
        take(real + "/" + name, place + "/" + name);
      }
      m_open_folders.erase(real);
    }
  }

  TreeListing listing() const { return listing_of(m_entries); }

 private:
  void take_file(const ImageFile& file, const std::string& place) {
    constexpr std::size_t most_files = 200'000;
    if (m_entries.size() > most_files) {
      throw unavailable("the image's toolkit has too many files",
                        "check that it is an ordinary CUDA image");
    }
    if (m_entries.contains(place)) {
      return;
    }
    make_folders((m_folder / place).parent_path());
    link_or_copy(file.source, m_folder / place);
    m_entries[place] = {.path = place,
                        .size = file.entry.size,
                        .crc = file.entry.crc,
                        .executable = file.entry.executable};
  }

  const LayerStack& m_image;
  fs::path m_folder;
  std::map<std::string, TreeEntry> m_entries;
  std::set<std::string> m_open_folders;
};

LayerStack unpack_layers(const HttpClient& http, std::vector<DownloadRequest> requests,
                         const fs::path& scratch, const std::string& home) {
  std::uint64_t total = 0;
  for (const auto& request : requests) {
    total += request.size;
  }
  log::info("Pulling {} layers ({})", requests.size(), format_size(total));
  TransferProgress progress(total);
  std::vector<Layer> layers(requests.size());
  parallel_for(requests.size(), k_parallel_layers, [&](std::size_t i) {
    requests[i].progress = &progress;
    unpack_download(http, requests[i], [&](ByteSource& source) {
      layers[i] =
          Layer::unpack(source, scratch / std::to_string(i), unpacked_size_limit(requests[i].size),
                        [&](const auto& path) { return may_be_needed(path, home); });
    });
  });
  LayerStack image;
  for (const auto& layer : layers) {
    image.add(layer);
  }
  return image;
}

TreeListing collect_toolkit(ImageRegistry& registry, const fs::path& folder) {
  const Platform platform = host_platform();
  const ImageContents contents = registry.contents(platform);
  const std::string named_home =
      join(split(Environment(contents.environment).get("CUDA_HOME"), "/"), "/");
  const std::string home = named_home.empty() ? "usr/local/cuda" : named_home;
  const TemporaryFolder scratch(folder / "layers");
  const LayerStack image = unpack_layers(registry.http(), contents.layers, scratch.path(), home);
  if (image.file(home + "/bin/nvcc") == nullptr) {
    throw unavailable(fmt::format("{} has no /{}/bin/nvcc", registry.image().text(), home),
                      "use a devel image, not a base or runtime one");
  }
  Collector collector(image, folder);
  for (const std::string part : {"bin", "nvvm", "compute-sanitizer"}) {
    collector.take(home + "/" + part, part);
  }
  for (const auto& prefix :
       {home, home + "/targets/" + platform.target_folder(), home + "/extras/CUPTI"}) {
    collector.take(prefix + "/include", "include");
    for (const char* lib : {"/lib64", "/lib"}) {
      collector.take(prefix + lib, "lib");
    }
  }
  const std::string triplet = platform.machine + "-linux-gnu";
  for (const auto& shared :
       Strings{"usr/include", "usr/include/" + triplet, "usr/lib/" + triplet, "usr/lib64"}) {
    for (const auto& name : image.names_in(shared)) {
      if (is_separate_library(name)) {
        collector.take(shared + "/" + name,
                       (contains(shared, "include") ? "include/" : "lib/") + name);
      }
    }
  }
  return collector.listing();
}

/// Streams an image's layers, and keeps only its toolkit, cuDNN and NCCL as an entry of the store.
std::string pull_image_toolkit(const Store& store, ImageRegistry registry) {
  std::string entry = fmt::format("{}image-{}-{}", Store::k_packages, host_platform().machine,
                                  after(registry.image().digest, ":"));
  store.hold(entry);
  store.ensure(entry, [&](const fs::path& folder) { return collect_toolkit(registry, folder); });
  return entry;
}

Toolkit pull_container(const ToolchainRequest& request, const Store& store, Resolver& resolver) {
  const ImageName image = pinned_image("toolkit-image", request.image, resolver.lock_file());
  const std::string root = root_entry("image", {image.digest, host_platform().name()});
  store.hold(root);
  Toolkit toolkit{.root = store.path_of(root),
                  .source = "container",
                  .origin = Toolkit::Origin::image,
                  .identity = image.digest};
  if (!store.has(root)) {
    RootLayout layout;
    layout.add_package(store,
                       pull_image_toolkit(store, resolver.registry_of(image, request.environment)));
    store.ensure(root, [&](const fs::path& folder) { return layout.write(folder); });
  }
  return describe_adopted(request, toolkit, image.text());
}

}  // namespace

Source image_source() { return {"container", pull_container}; }

}  // namespace cudaci
