#include "store/own_copy.hpp"

#include "base/archive/zip.hpp"
#include "base/os/fingerprint.hpp"
#include "base/os/system.hpp"

namespace cudaci {
namespace {

/// By place in the copy. The program's run path leads from bin to lib/cuda-ci.
std::map<std::string, fs::path> own_files() {
  std::map<std::string, fs::path> files{{"bin/cuda-ci", own_executable()}};
  for (const auto& path : loaded_libraries()) {
    const std::string name = path.filename();
    const bool belongs_to_host =
        starts_with_any(name, {"ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt.",
                               "libresolv.", "libnss_", "libcuda."});
    if (path.is_absolute() && !belongs_to_host) {
      files["lib/cuda-ci/" + name] = path;
    }
  }
  return files;
}

}  // namespace

fs::path copy_self_into(const Store& store) {
  const auto files = own_files();
  Strings stamps;
  for (const auto& [place, source] : files) {
    stamps.push_back(change_stamp(source));
  }
  const std::string entry = Store::k_launchers + ("cuda-ci-" + short_fingerprint(stamps));
  store.hold(entry);
  return store.ensure(entry, [&](const fs::path& folder) {
    TreeListing listing;
    for (const auto& [place, source] : files) {
      const MappedFile file(source);
      replace_file(folder / place, file.bytes(), 0755);
      listing.push_back({.path = place,
                         .size = file.bytes().size(),
                         .crc = update_crc32(0, file.bytes()),
                         .executable = true});
    }
    return listing;
  }) / "bin/cuda-ci";
}

}  // namespace cudaci
