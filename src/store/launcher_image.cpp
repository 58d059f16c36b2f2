#include "store/launcher_image.hpp"

#include "base/archive/zip.hpp"
#include "base/os/embedded.hpp"
#include "base/os/fingerprint.hpp"
#include "store/store.hpp"

CUDA_CI_EMBED_FILE(cuda_ci_launcher_image, CUDA_CI_EMBEDDED_FILE)

namespace cudaci {

const std::string& launcher_id() {
  static const std::string id = fingerprint(cuda_ci_launcher_image());
  return id;
}

TreeEntry write_launcher(const fs::path& folder, const std::string& name) {
  const std::string_view image = cuda_ci_launcher_image();
  make_folders((folder / name).parent_path());
  write_file(folder / name, image, 0755);
  return {.path = name, .size = image.size(), .crc = update_crc32(0, image), .executable = true};
}

}  // namespace cudaci
