#include "toolchain/driver_stubs.hpp"

#include "cache/launcher/protocol.hpp"
#include "packages/platform.hpp"
#include "util/elf.hpp"
#include "util/fingerprint.hpp"
#include "util/zip.hpp"

namespace cudaci {
namespace {

/// Without opening it, since a driver is slow to load and can hang.
bool loader_finds_driver(const Environment& environment) {
  constexpr const char* soname = "libcuda.so.1";
  Strings folders = split(environment.get("LD_LIBRARY_PATH"), ":");
  append(folders,
         {"/usr/lib/" + Platform::host().machine + "-linux-gnu", "/usr/lib64", "/usr/lib"});
  return std::ranges::any_of(
             folders, [&](const auto& folder) { return is_file(fs::path(folder) / soname); }) ||
         (is_file("/etc/ld.so.cache") && file_contains("/etc/ld.so.cache", soname));
}

}  // namespace

void export_driver_stubs(Exports& exports, const Toolkit& toolkit, const Store& store) {
  if (loader_finds_driver(exports.inherited())) {
    return;
  }
  const std::string entry =
      Store::k_launchers + short_fingerprint({"driver", toolkit.identity, toolkit.root.filename()});
  store.hold(entry);
  exports.set(launcher::k_driver_stubs_variable, store.ensure(entry, [&](const fs::path& folder) {
    TreeListing listing;
    for (const std::string name : {"libcuda.so", "libnvidia-ml.so"}) {
      if (const auto stub = read_file_if_present(toolkit.root / "lib64/stubs" / name)) {
        write_file(folder / (name + ".1"), *stub);
        listing.push_back(
            {.path = name + ".1", .size = stub->size(), .crc = update_crc32(0, *stub)});
      }
    }
    return listing;
  }));
}

}  // namespace cudaci
